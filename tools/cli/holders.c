/* The options that ask who holds memory and locks. */
#include "tools/cli/holders.h"

#include "format/allocators.h"
#include "format/stacks.h"
#include "format/waits.h"
#include "tools/cli/choices.h"
#include "tools/cli/probing.h"
#include "tools/cli/specs.h"

static gboolean wants_heap;
static gboolean wants_locks;
static char *sample_bytes;
static char **allocators;

/* A filter of the sites that the user has asked for, beside those that are added here; or NULL. */
static char *calls;

const GOptionEntry holder_options[] = {
    {"heap", 0, 0, G_OPTION_ARG_NONE, &wants_heap,
     "Keep for each stack what it allocates, and what of that is live at the peak and at the end",
     NULL},
    {"heap-sample", 0, 0, G_OPTION_ARG_FILENAME, &sample_bytes,
     "The same from one sample in so many bytes, such as 512K: for use in production", "SIZE"},
    {"allocator", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &allocators,
     "The same with a function of your own allocator, such as 'pool_get=malloc(arg2)'",
     "NAME=LIKE"},
    {"locks", 0, 0, G_OPTION_ARG_NONE, &wants_locks,
     "Keep for each lock its waiting, and blame that on the stacks that held it", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool follows_heap(void)
{
    return wants_heap || sample_bytes != NULL || allocators != NULL;
}

bool holders_are_asked_for(void)
{
    return follows_heap() || wants_locks;
}

static void add_wrapper(const char *name, GString *asked_for)
{
    if (choices_have_wrapper(name))
        g_string_append_printf(asked_for, "%s:*,", name);
    else
        choices_add_wrapper(name);
}

/* The profiler has checked their form. */
static void add_allocators(bool is_attaching, GString *asked_for)
{
    g_autofree char *list = allocators != NULL ? g_strjoinv(";", allocators) : NULL;
    struct ct_span rest = ct_span_of(list ?: "");
    struct ct_named_allocator allocator;

    while (ct_named_allocator_next(&rest, &allocator) > 0)
        probing_add(g_strndup(allocator.name.start, ct_span_length(allocator.name)), NULL);

    if (!probing_add_allocators() || !is_attaching || choices_have_wrapper(CT_ALLOCATOR_WRAPPER))
        add_wrapper(CT_ALLOCATOR_WRAPPER, asked_for);
}

void holders_prepare(bool wants_waits, bool is_attaching)
{
    g_autofree char *probes = probing_filter();
    g_autoptr(GString) asked_for = g_string_new(NULL);

    if (*probes != '\0')
        g_string_printf(asked_for, "%s,!" CT_ALLOCATOR_WRAPPER ":*,!" CT_LOCK_WRAPPER ":*,",
                        probes);
    if (follows_heap())
        add_allocators(is_attaching, asked_for);
    if (wants_locks)
        add_wrapper(CT_LOCK_WRAPPER, asked_for);
    for (const struct ct_waiting_function *function = ct_waiting_functions;
         wants_waits && function->name != NULL; function++)
        probing_add(g_strconcat(CT_WAITS_DOMAIN ":", function->name, NULL), NULL);
    if ((holders_are_asked_for() || wants_waits) && (choices.filter != NULL || asked_for->len > 0))
        calls = g_strdup(choices.filter != NULL ? "*" : asked_for->str);
}

char *holders_apply(const char *spec)
{
    g_autofree char *list = allocators != NULL ? g_strjoinv(";", allocators) : NULL;
    const char *const options[][2] = {
        {"heap", wants_heap ? "1" : NULL},
        {"heap-sample", sample_bytes},
        {"allocator", list},
        {"locks", wants_locks ? "1" : NULL},
        {"calls", calls},
    };

    return spec_with_defaults(spec, options, G_N_ELEMENTS(options));
}
