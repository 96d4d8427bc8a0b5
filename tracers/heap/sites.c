/* Telling the sites of allocators from others, and where their operands are. */
#include "tracers/heap/state.h"

#include "base/filter.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NOTICE_SIZE = 256,
};

static bool is_in_program(const void *address)
{
    struct dl_find_object object;

    return _dl_find_object((void *)address, &object) == 0 && *object.dlfo_link_map->l_name == '\0';
}

bool ct_heap_program_has_malloc(void)
{
    return is_in_program(malloc);
}

/* A placement form of operator new or delete, and a program's own form, manage no block. */
static bool has_standard_parameters(const char *parameters)
{
    static const char *const standard[] = {"(unsigned long", "(void*", ", unsigned long",
                                           ", std::align_val_t", ", std::nothrow_t const&"};

    for (size_t i = 0; i < sizeof standard / sizeof *standard; i++) {
        if (strncmp(parameters, standard[i], strlen(standard[i])) == 0)
            parameters += strlen(standard[i]);
    }
    return *parameters == '\0' || strcmp(parameters, ")") == 0;
}

static const struct ct_allocator_function *find_function(const struct ct_heap *heap,
                                                         const calltap_site *site)
{
    const char *domain = calltap_site_domain(site);
    const char *name = calltap_site_name(site);

    for (const struct ct_allocator_function *function = ct_allocator_functions;
         function->name != NULL; function++) {
        size_t length = strlen(function->name);

        if (strncmp(name, function->name, length) == 0 && has_standard_parameters(name + length) &&
            (strcmp(domain, CT_ALLOCATOR_WRAPPER) == 0 || strcmp(domain, CT_ALLOCATOR_LIBC) == 0 ||
             ct_glob_matches(CT_ALLOCATOR_LIBRARIES, domain) ||
             (heap->program_has_malloc && is_in_program(calltap_site_address(site)))))
            return function;
    }
    return NULL;
}

/* Whether the site's name matches, up to the first of @ends. */
static bool is_called(const calltap_site *site, struct ct_span term, const char *ends)
{
    const char *name = calltap_site_name(site);
    char start[CT_MAX_GLOB];

    snprintf(start, sizeof start, "%.*s", (int)strcspn(name, ends), name);
    return ct_term_matches(term, calltap_site_domain(site), start);
}

/* Counted from 1; 0 if there is none. */
static unsigned number_of(const calltap_site *site, struct ct_span argument)
{
    size_t length = ct_span_length(argument);
    char *end;

    for (unsigned i = 0; i < calltap_site_arg_count(site); i++) {
        const char *name = calltap_site_arg(site, i)->name;

        if (strlen(name) == length && strncmp(name, argument.start, length) == 0)
            return i + 1;
    }
    if (strncasecmp(argument.start, "arg", strlen("arg")) != 0)
        return 0;

    unsigned long number = strtoul(argument.start + strlen("arg"), &end, 10);

    return end == argument.end && number <= UINT8_MAX ? number : 0;
}

static bool is_word(const struct calltap_arg *value, bool is_address)
{
    if (value == NULL || value->type == CALLTAP_TYPE_FLOAT || value->type == CALLTAP_TYPE_OTHER)
        return false;
    if (is_address)
        return value->size == sizeof(void *);

    /* Without DWARF, every argument is a pointer. */
    bool is_pointer = value->type == CALLTAP_TYPE_POINTER || value->type == CALLTAP_TYPE_STRING;

    return value->size <= sizeof(uint64_t) &&
           (!is_pointer || strncmp(value->name, "arg", strlen("arg")) == 0);
}

/* Return what is wrong, or NULL. */
static const char *describe(const calltap_site *site, const struct ct_named_allocator *allocator,
                            struct ct_allocator_site *described)
{
    static const char *const lacks[] = {"it has no such pointer argument for the block",
                                        "it has no such integer argument for the count",
                                        "it has no such integer argument for the size"};
    const struct ct_allocator_function *like = allocator->like;

    *described = (struct ct_allocator_site){like->form, .is_named = allocator->name.start != NULL};
    for (int i = 0; i < CT_OPERANDS; i++) {
        struct ct_span given = allocator->arguments[i];
        unsigned number = given.start != NULL ? number_of(site, given) : like->arguments[i];
        const struct calltap_arg *argument = number > 0 ? calltap_site_arg(site, number - 1) : NULL;

        if (like->arguments[i] == 0)
            continue;
        if (argument == NULL || !is_word(argument, i == CT_OPERAND_BLOCK))
            return lacks[i];
        described->operands[i] = (struct ct_operand){number - 1, argument->size};
    }
    if (like->form != CT_FREES &&
        !is_word(calltap_site_result(site), like->form != CT_ALLOCATES_INTO))
        return "it returns no pointer";
    return NULL;
}

static void explain(const calltap_site *site, const char *fault)
{
    char text[NOTICE_SIZE];

    snprintf(text, sizeof text, "the heap lacks the calls of %.40s:%.100s: %s",
             calltap_site_domain(site), calltap_site_name(site), fault);
    calltap_notice(text);
}

bool ct_heap_site_describe(const struct ct_heap *heap, const calltap_site *site, bool explains,
                           struct ct_allocator_site *described)
{
    struct ct_span list = ct_span_of(heap->allocators ?: "");
    struct ct_named_allocator allocator = {.like = find_function(heap, site)};
    const char *fault = NULL;

    if (calltap_site_kind(site) != CALLTAP_KIND_FUNCTION)
        return false;
    while (allocator.like == NULL && ct_named_allocator_next(&list, &allocator) > 0) {
        if (is_called(site, allocator.name, "") || is_called(site, allocator.name, "("))
            break;
        allocator.like = NULL;
        if (is_called(site, allocator.name, "(.") &&
            strstr(calltap_site_name(site), ".part") == NULL)
            fault = "the compiler has made this copy with other arguments; -fno-ipa-sra and "
                    "-fno-ipa-cp keep it from that";
    }
    if (allocator.like != NULL)
        fault = describe(site, &allocator, described);
    if (fault != NULL && explains)
        explain(site, fault);
    return allocator.like != NULL && fault == NULL;
}
