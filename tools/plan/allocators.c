/*
 * The probes that --heap wants wherever the functions exist. Nothing is said where they do not.
 *
 * A running program may keep pointers to malloc() and free(), whose calls would pass an attached
 * wrapper by. So there the functions themselves are probed.
 */
#include "tools/plan/allocators.h"

#include "format/allocators.h"

static struct term term_for(const char *domain, const char *name)
{
    return (struct term){
        .domain = domain, .glob = glob_escape(name), .exact = g_intern_string(name)};
}

/* The wrapper then sees none of its calls. */
static bool has_own_malloc(struct binary *program)
{
    struct term term = term_for(NULL, "malloc");
    g_autoptr(GArray) found =
        program->elf != NULL && program->refusal == NULL ? term_find(&term, program) : NULL;

    return found != NULL && found->len > 0;
}

void allocators_add_terms(struct resolution *resolution)
{
    struct binary *program = resolution->modules->pdata[0];
    bool is_in_program = has_own_malloc(program);

    for (const struct ct_allocator_function *function = ct_allocator_functions;
         function->name != NULL; function++) {
        struct term own = term_for(glob_escape(program->domain), function->name);
        struct term shared = term_for(CT_ALLOCATOR_LIBRARIES, function->name);
        struct term usual = term_for(CT_ALLOCATOR_LIBC, function->name);

        if (is_in_program)
            g_array_append_val(resolution->terms, own);
        if (!function->is_wrapped || resolution->is_running)
            g_array_append_val(resolution->terms, shared);
        if (function->is_wrapped && resolution->is_running)
            g_array_append_val(resolution->terms, usual);
    }
}
