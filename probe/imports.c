/*
 * Making a site of each function that the program takes from its libraries.
 *
 * Each gets a stub, which goes on through a word that the loader binds: see links.c. The stubs are
 * made once and never freed, since a thread may be in one.
 */
#include "probe/imports.h"

#include "base/pages.h"
#include "base/text.h"
#include "probe/links.h"
#include "probe/special.h"
#include "probe/stub_area.h"

#include <stdio.h>

enum {
    LONGEST_PROTOTYPE = 512,
};

/* From prototypes.S: one for each line. */
extern const char ct_import_prototypes[] __attribute__((visibility("hidden")));

struct import {
    struct ct_probe probe;
    const char *name;
    struct ct_stub_data *data;
};

static struct ct_module program;
static struct import *imports;
static size_t import_count;
static calltap_provider *provider;
static unsigned holders;

static bool is_import(const struct ct_reference *reference)
{
    return reference->symbol->st_shndx == SHN_UNDEF && reference->bound != 0 &&
           ct_speciality_of(reference->name) != CT_UNTOUCHABLE;
}

static void find_signature(const char *name, char storage[CT_PROTOTYPE_STORAGE],
                           struct ct_signature *signature)
{
    for (const char *at = ct_import_prototypes; (at = strstr(at, name)) != NULL; at++) {
        const char *start = at;
        char line[LONGEST_PROTOTYPE];
        const char *its_name;

        if (at[strlen(name)] != '(' || at == ct_import_prototypes ||
            strchr(CT_WORD_CHARACTERS, at[-1]) != NULL)
            continue;
        while (start > ct_import_prototypes && start[-1] != '\n')
            start--;
        snprintf(line, sizeof line, "%.*s", (int)strcspn(start, "\n"), start);
        if (ct_signature_parse(line, storage, &its_name, signature) == 0 &&
            strcmp(its_name, name) == 0)
            return;
    }
    ct_signature_of_registers(signature);
}

/*
 * None of the functions whose types are known takes wide vectors. A caller in another module
 * expects no vector to be kept, unless it calls a compiler's helper, which can have a convention of
 * its own.
 */
static enum ct_vectors vectors_of(const char *name, const struct ct_signature *signature)
{
    if (signature->arg_count == 0 || strcmp(signature->values[0].type_name, CT_REGISTER_TYPE) != 0)
        return CT_VECTORS_128;
    return strncmp(name, "__", 2) == 0 ? CT_VECTORS_ANY : CT_VECTORS_OF_ARGUMENTS;
}

static bool define(struct import *import)
{
    static struct ct_move *room;
    static size_t room_left;
    char storage[CT_PROTOTYPE_STORAGE];
    struct ct_signature signature;
    const struct ct_probe_description description = {
        .domain = "imports",
        .name = import->name,
        .signature = &signature,
        .does_not_return = ct_speciality_of(import->name) == CT_ENTRY_ONLY,
    };

    find_signature(import->name, storage, &signature);

    int count = ct_probe_count_moves(&signature);

    if (count < 0)
        return false;
    if (import->probe.moves != NULL)
        return ct_probe_define(&import->probe, provider, &description) == 0;
    if ((size_t)count >= room_left) {
        room_left = (size_t)16 * CT_MAX_PIECES * (CT_MAX_PROBED_ARGS + 1);
        room = ct_pages_map(room_left * sizeof *room);
    }
    if (room == NULL)
        return false;
    import->probe.moves = room;
    room += count;
    room_left -= count;

    import->probe.vectors = vectors_of(import->name, &signature);
    return ct_probe_define(&import->probe, provider, &description) == 0;
}

static void count_import(const struct ct_reference *reference, struct ct_route *route, void *count)
{
    (void)route;
    *(size_t *)count += is_import(reference);
}

/* *@next goes through the imports. */
static void route_to_stub(const struct ct_reference *reference, struct ct_route *route, void *next)
{
    struct import **import = next;

    if (is_import(reference) && *import < imports + import_count) {
        (*import)->name = reference->name;
        route->import = (*import)++->data;
    }
}

static void route_back(const struct ct_reference *reference, struct ct_route *route, void *unused)
{
    (void)reference;
    (void)unused;
    route->import = NULL;
}

static const char *make_stubs(void)
{
    struct ct_stub_area area;
    size_t count = 0;

    if (ct_module_holding((uintptr_t)_r_debug.r_map->l_ld, &program))
        ct_links_route(&program, count_import, &count);
    if (count == 0)
        return NULL;
    imports = imports ?: ct_pages_map(count * sizeof *imports);
    if (imports == NULL || !ct_stub_area_map(&area, &program, count))
        return "there is not enough memory";
    for (struct import *import = imports; import < imports + count; import++) {
        import->data = ct_stub_area_add(&area, &import->probe);
        ct_put_jump_through(&area.code, &import->data->target);
    }
    if (ct_stub_area_seal(&area) < 0) {
        ct_stub_area_unmap(&area);
        return "the system does not let this process write code";
    }
    import_count = count;
    return NULL;
}

/* Return NULL, or why they are not all traced. */
static const char *install(void)
{
    const char *cause = import_count == 0 ? make_stubs() : NULL;

    if (import_count == 0)
        return cause;
    if (ct_probe_create_provider(NULL, &provider) < 0)
        return "there is not enough memory";
    cause = ct_links_route(&program, route_to_stub, &(struct import *){imports});
    for (size_t i = 0; cause == NULL && i < import_count; i++) {
        if (!define(&imports[i]))
            cause = calltap_last_error();
    }
    return cause;
}

void ct_imports_hold(void)
{
    const char *cause = holders++ == 0 ? install() : NULL;
    char text[LONGEST_PROTOTYPE];

    if (cause != NULL) {
        snprintf(text, sizeof text, "the program's imports are not all traced: %s", cause);
        calltap_notice(text);
    }
}

void ct_imports_release(void)
{
    if (--holders > 0 || provider == NULL)
        return;
    calltap_provider_destroy(provider);
    provider = NULL;
    ct_links_route(&program, route_back, NULL);
}
