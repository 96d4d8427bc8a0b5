/* Planning for a program that the command is about to start, or to attach to. */
#include "tools/cli/cli.h"
#include "tools/plan/allocators.h"
#include "tools/plan/cache.h"
#include "tools/plan/facts.h"
#include "tools/plan/modes.h"
#include "tools/plan/modules.h"
#include "tools/plan/resolve.h"
#include "tools/plan/writer.h"

#include <stdio.h>

static bool resolve_all(struct resolution *resolution, const char *filter)
{
    g_autoptr(GArray) given = terms_parse(filter);

    for (unsigned i = 0; i < given->len; i++) {
        if (!resolve_term(resolution, g_array_index(given, struct term, i)))
            return false;
    }
    for (unsigned i = 0; i < resolution->terms->len; i++) {
        if (!resolve_check(resolution, &g_array_index(resolution->terms, struct term, i)))
            return false;
    }
    return true;
}

static void say_if_unused(void *name, void *prototype, void *unused)
{
    (void)unused;
    if (!((const struct prototype *)prototype)->is_used)
        cli_say(STATUS_OK, "the prototype of '%s' is not used: no probe has just that name",
                (char *)name);
}

static bool is_named(const struct binary *binary, const GArray *terms)
{
    for (unsigned i = 0; i < terms->len; i++) {
        if (!g_array_index(terms, struct term, i).excludes &&
            term_has_domain(&g_array_index(terms, struct term, i), binary->domain))
            return true;
    }
    return false;
}

static void print_answer(const char *folder, const char *filter, GVariantBuilder *plans)
{
    g_autoptr(GVariant) answer =
        g_variant_ref_sink(g_variant_new("(^ay^ayaay)", folder ?: "", filter, plans));

    fwrite(g_variant_get_data(answer), 1, g_variant_get_size(answer), stdout);
}

static int plan(struct resolution *resolution, struct plan_request request)
{
    g_autofree char *problem = NULL;
    g_autoptr(GHashTable) declared = prototypes_parse(request.prototypes, &problem);
    g_autoptr(GArray) terms = resolution->terms = g_array_new(FALSE, FALSE, sizeof(struct term));

    if (problem != NULL)
        return cli_say(STATUS_USAGE, "%s", problem);
    if (!resolve_all(resolution, request.filter))
        return STATUS_USAGE;
    if (request.wants_allocators)
        allocators_add_terms(resolution);

    g_autofree char *resolved = terms_format(terms);

    if (calltap_filter_match(resolved, "", "") < 0)
        return cli_say(STATUS_USAGE, "with a domain in each term, %s", calltap_last_error());

    g_autofree char *folder = resolution->is_running ? NULL : cache_make_folder();
    g_autoptr(GVariantBuilder) plans = g_variant_builder_new(G_VARIANT_TYPE("aay"));

    for (unsigned i = 0; i < resolution->modules->len; i++) {
        struct binary *binary = resolution->modules->pdata[i];
        bool has_plan = binary->elf != NULL && is_named(binary, terms);
        g_autoptr(GBytes) bytes =
            has_plan ? plan_make(binary, terms, declared, NULL) : g_bytes_new("", 0);

        if (resolution->is_running)
            g_variant_builder_add_value(
                plans, g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
        else if (has_plan)
            cache_store(folder, binary->key, bytes);
    }
    if (!resolution->awaits_modules)
        g_hash_table_foreach(declared, say_if_unused, NULL);
    print_answer(folder, resolved, plans);
    return STATUS_OK;
}

int plan_launch(struct plan_request request, const char *path)
{
    g_autoptr(GPtrArray) modules = modules_of_program(path);

    return plan(&(struct resolution){.typed = request.typed, .modules = modules}, request);
}

int plan_attach(struct plan_request request, char **modules)
{
    g_autoptr(GPtrArray) binaries = g_ptr_array_new();

    for (; *modules != NULL; modules += 2)
        g_ptr_array_add(binaries, binary_open(modules[0], modules[1]));
    return plan(
        &(struct resolution){.typed = request.typed, .modules = binaries, .is_running = true},
        request);
}
