/* One site's record: copying it out of a module, comparing it, and reading it. */
#include "core/registry/site.h"

#include "base/filter.h"
#include "core/registry/intern.h"
#include "core/registry/memory.h"
#include "core/registry/signature.h"

#include <errno.h>
#include <string.h>

enum {
    MAX_VALUES = 16,
    TYPE_MASK = (1 << CALLTAP_ABI_TYPE_BITS) - 1,
};

static const char *name_of(const struct calltap_abi_site *description)
{
    return description->name != NULL ? description->name : description->function;
}

static unsigned count_values(uint64_t types)
{
    unsigned count = 0;

    for (; types != 0; types >>= CALLTAP_ABI_TYPE_BITS)
        count++;
    return count;
}

static const char *value_name(const calltap_site *site, unsigned index)
{
    static const char *const numbered[MAX_VALUES] = {
        "arg1", "arg2",  "arg3",  "arg4",  "arg5",  "arg6",  "arg7",  "arg8",
        "arg9", "arg10", "arg11", "arg12", "arg13", "arg14", "arg15", "arg16",
    };

    if (site->kind == CALLTAP_KIND_LOG)
        return numbered[index];
    if (site->kind == CALLTAP_KIND_LOG_AT)
        return index == 0 ? "time" : numbered[index - 1];
    return site->kind != CALLTAP_KIND_COUNTER && index == 0 ? "id" : "value";
}

static const char *value_type_name(enum calltap_type type)
{
    switch (type) {
    case CALLTAP_TYPE_SIGNED:
        return "int64_t";
    case CALLTAP_TYPE_FLOAT:
        return "double";
    case CALLTAP_TYPE_POINTER:
        return "void *";
    case CALLTAP_TYPE_STRING:
        return "const char *";
    default:
        return "uint64_t";
    }
}

static void describe_values(calltap_site *site)
{
    for (unsigned i = 0; i < site->arg_count; i++) {
        enum calltap_type type = (site->value_types >> (i * CALLTAP_ABI_TYPE_BITS)) & TYPE_MASK;

        site->args[i] = (struct ct_parameter){
            .described = {value_name(site, i), value_type_name(type), type, sizeof(uint64_t), {0}},
            .offset = i * sizeof(uint64_t),
        };
    }
}

static enum calltap_type type_of(const struct calltap_abi_site *description, unsigned index)
{
    bool is_noted = description->notes != NULL && description->notes[index].type != 0;

    return is_noted ? description->notes[index].type : description->api->args[index].type;
}

static void copy_function(calltap_site *site, const struct calltap_abi_site *description,
                          char **cursor)
{
    const struct calltap_abi_function *api = description->api;

    site->signature = ct_pack(cursor, api->signature);
    site->params_size = api->params_size;
    site->has_result = api->args[api->arg_count].size != 0;
    for (unsigned i = 0; i <= api->arg_count; i++) {
        struct calltap_arg *copy = &site->args[i].described;

        copy->name = ct_pack(cursor, api->args[i].name);
        copy->type_name = ct_pack(cursor, api->args[i].type_name);
        copy->type = type_of(description, i);
        copy->size = api->args[i].size;
        site->args[i].offset = api->args[i].offset;
        if (description->notes != NULL)
            copy->hints = description->notes[i].hints;
        if (copy->hints.enumerators != NULL)
            copy->hints.enumerators = ct_pack(cursor, copy->hints.enumerators);
    }
}

static size_t text_size(const struct calltap_abi_site *description)
{
    const struct calltap_abi_function *api = description->api;
    size_t size = strlen(description->domain) + 1 + strlen(name_of(description)) + 1 +
                  strlen(description->file) + 1 + strlen(description->function) + 1;

    if (api == NULL)
        return size;
    for (unsigned i = 0; i <= api->arg_count; i++) {
        size += strlen(api->args[i].name) + 1 + strlen(api->args[i].type_name) + 1;
        if (description->notes != NULL && description->notes[i].hints.enumerators != NULL)
            size += strlen(description->notes[i].hints.enumerators) + 1;
    }
    return size + strlen(api->signature) + 1;
}

calltap_site *ct_site_copy(const struct calltap_abi_site *description)
{
    const struct calltap_abi_function *api = description->api;
    unsigned arg_count = api != NULL ? api->arg_count : count_values(description->value_types);
    size_t args_size = (arg_count + 1) * sizeof(struct ct_parameter);
    calltap_site *site = ct_alloc(sizeof *site + args_size + text_size(description));

    if (site == NULL)
        return NULL;

    char *cursor = (char *)site->args + args_size;

    site->kind = description->kind;
    site->line = description->line;
    site->arg_count = arg_count;
    site->is_function = api != NULL;
    site->has_own_gate = description->gate == NULL;
    site->value_types = description->value_types;
    site->domain = ct_pack(&cursor, description->domain);
    site->name = ct_pack(&cursor, name_of(description));
    site->file = ct_pack(&cursor, description->file);
    site->function = ct_pack(&cursor, description->function);
    site->signature = "";
    CDS_INIT_LIST_HEAD(&site->gates);
    if (api == NULL) {
        describe_values(site);
        return site;
    }
    copy_function(site, description, &cursor);
    for (unsigned i = 0; i <= arg_count; i++) {
        const char **details = &site->args[i].described.hints.details;

        if (*details != NULL && (*details = ct_intern(*details)) == NULL) {
            ct_free(site);
            return NULL;
        }
    }
    return site;
}

static bool has_layout(const calltap_site *site, const struct calltap_abi_site *description)
{
    const struct calltap_abi_function *api = description->api;

    if (site->arg_count != api->arg_count || !ct_site_is_spelt_as(site, api))
        return false;
    for (unsigned i = 0; i <= api->arg_count; i++) {
        const struct ct_parameter *arg = &site->args[i];

        if (arg->offset != api->args[i].offset || arg->described.size != api->args[i].size ||
            arg->described.type != type_of(description, i))
            return false;
    }
    return true;
}

bool ct_site_is(const calltap_site *site, const struct calltap_abi_site *description)
{
    return site->kind == description->kind && site->line == description->line &&
           site->has_own_gate == (description->gate == NULL) &&
           site->value_types == description->value_types &&
           strcmp(site->name, name_of(description)) == 0 &&
           strcmp(site->domain, description->domain) == 0 &&
           strcmp(site->file, description->file) == 0 &&
           strcmp(site->function, description->function) == 0 &&
           (description->api == NULL || has_layout(site, description));
}

uint32_t calltap_site_id(const calltap_site *site)
{
    return site == NULL ? 0 : site->id;
}

enum calltap_kind calltap_site_kind(const calltap_site *site)
{
    return site == NULL ? 0 : site->kind;
}

const char *calltap_site_domain(const calltap_site *site)
{
    return site == NULL ? NULL : site->domain;
}

const char *calltap_site_name(const calltap_site *site)
{
    return site == NULL ? NULL : site->name;
}

const char *calltap_site_file(const calltap_site *site)
{
    return site == NULL ? NULL : site->file;
}

unsigned calltap_site_line(const calltap_site *site)
{
    return site == NULL ? 0 : site->line;
}

const char *calltap_site_function(const calltap_site *site)
{
    return site == NULL ? NULL : site->function;
}

const void *calltap_site_address(const calltap_site *site)
{
    return site == NULL ? NULL : ct_load_relaxed(site->address);
}

bool calltap_site_is_loaded(const calltap_site *site)
{
    return site != NULL && ct_load_relaxed(site->is_loaded);
}

unsigned calltap_site_arg_count(const calltap_site *site)
{
    return site == NULL ? 0 : site->arg_count;
}

const struct calltap_arg *calltap_site_arg(const calltap_site *site, unsigned index)
{
    return index < calltap_site_arg_count(site) ? &site->args[index].described : NULL;
}

const struct calltap_arg *calltap_site_result(const calltap_site *site)
{
    return site != NULL && site->has_result ? &site->args[site->arg_count].described : NULL;
}

int calltap_filter_match(const char *filter, const char *domain, const char *name)
{
    if (domain == NULL || name == NULL)
        return calltap_fail(-EINVAL, "a filter needs a domain and a name to match");
    if (filter == NULL)
        return 1;

    int status = ct_filter_check(filter);

    return status < 0 ? status : ct_filter_selects(filter, domain, name);
}
