/*
 * A plug-in that pairs the calls that acquire something with those that release it, and lists what
 * is left by the place that acquired it.
 *
 *     calltap run -w malloc -p leaks -- ./app
 *     calltap run -w posix -p 'leaks:acquire=open*\,socket,release=close' -- ./app
 *
 * A call acquires its first output parameter, or else its result, and releases its first argument.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <calltap/calltap.h>

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    FRAMES = 8,
    SHOWN_PLACES = 20
};

/* One resource; or, in the report, all that one place acquired. */
struct held {
    uint64_t key;
    uint64_t count;
    uint64_t bytes;
    const calltap_site *site;
    void *frames[FRAMES];
};

struct leaks {
    calltap_plugin *plugin;
    pthread_mutex_t lock;
    void *tree;
    struct held *places;
    size_t place_count;
};

static int compare_keys(const void *left, const void *right)
{
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

static uint64_t load(const void *address, size_t size)
{
    uint64_t value = 0;

    return *(uint64_t *)memcpy(&value, address, size < sizeof value ? size : sizeof value);
}

/* Take the resource with @key out of the tree, and put @held in if it is not NULL. */
static struct held *replace(struct leaks *leaks, uint64_t key, struct held *held)
{
    pthread_mutex_lock(&leaks->lock);

    struct held **found = tfind(&key, &leaks->tree, compare_keys);
    struct held *old = found != NULL ? *found : NULL;

    tdelete(&key, &leaks->tree, compare_keys);
    if (held != NULL)
        tsearch(held, &leaks->tree, compare_keys);
    pthread_mutex_unlock(&leaks->lock);
    return old;
}

/* Before the call: afterwards another thread may have acquired the same address. */
static void release(calltap_call *call, void *leaks)
{
    const struct calltap_arg *first = calltap_site_arg(calltap_call_site(call), 0);

    calltap_call_slot(call)->ptr =
        replace(leaks, load(calltap_call_arg(call, 0), first->size), NULL);
}

static void acquire(calltap_call *call, struct leaks *leaks)
{
    const calltap_site *site = calltap_call_site(call);
    const struct calltap_arg *arg = calltap_site_result(site);
    struct held *held = calloc(1, sizeof *held);

    if (held == NULL)
        return;
    *held =
        (struct held){.key = load(calltap_call_result(call), arg->size), .count = 1, .site = site};
    for (unsigned i = calltap_site_arg_count(site); i-- > 0;) {
        arg = calltap_site_arg(site, i);
        if (arg->hints.shape == CALLTAP_SHAPE_OUTPUT && *(void **)calltap_call_arg(call, i) != NULL)
            held->key = load(*(void **)calltap_call_arg(call, i), arg->hints.output_size);
        else if (strcmp(arg->name, "size") == 0 || strcmp(arg->name, "nmemb") == 0)
            held->bytes = (held->bytes ?: 1) * load(calltap_call_arg(call, i), arg->size);
    }
    backtrace(held->frames, FRAMES);
    free(replace(leaks, held->key, held));
}

static void after(calltap_call *call, void *leaks)
{
    struct held *released = calltap_call_slot(call)->ptr;
    bool is_acquirer = calltap_call_site_data(call) != NULL;
    bool has_failed = calltap_call_has_failed(call);

    /* A realloc() that fails keeps its block, but one to size 0 frees it. */
    if (is_acquirer && has_failed && released != NULL && *calltap_call_errno(call) == ENOMEM)
        released = replace(leaks, released->key, released);
    free(released);
    if (is_acquirer && !has_failed && calltap_call_result(call) != NULL)
        acquire(call, leaks);
}

static bool is_in(const struct leaks *leaks, const char *option, const calltap_site *site)
{
    return calltap_filter_match(calltap_plugin_option(leaks->plugin, option),
                                calltap_site_domain(site), calltap_site_name(site)) > 0;
}

static bool select_site(const calltap_site *site, struct calltap_selection *selection, void *leaks)
{
    selection->prologue =
        calltap_site_arg_count(site) > 0 && is_in(leaks, "release", site) ? release : NULL;
    selection->site_data = is_in(leaks, "acquire", site) ? leaks : NULL;
    selection->epilogue = after;
    return calltap_site_kind(site) == CALLTAP_KIND_FUNCTION &&
           (selection->prologue || selection->site_data);
}

/* The stack goes through three modules first: this plug-in, libcalltap and the wrapper. */
static void *caller_of(const struct held *held)
{
    Dl_info module = {0};
    void *previous = NULL;

    for (int i = 0, modules = 0; i < FRAMES && dladdr(held->frames[i], &module); i++) {
        modules += module.dli_fbase != previous;
        previous = module.dli_fbase;
        if (modules > 3)
            return held->frames[i];
    }
    return NULL;
}

static void add_to_place(const void *node, VISIT visit, void *user)
{
    struct leaks *leaks = user;
    const struct held *held = *(struct held *const *)node;

    if (visit != postorder && visit != leaf)
        return;

    struct held sum = {.key = (uintptr_t)caller_of(held), .site = held->site};
    struct held *places = reallocarray(leaks->places, leaks->place_count + 1, sizeof sum);

    if (places == NULL)
        return;
    leaks->places = places;

    struct held *place = lsearch(&sum, places, &leaks->place_count, sizeof sum, compare_keys);

    place->count++;
    place->bytes += held->bytes;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct held *first = left;
    const struct held *second = right;

    return compare_keys(&second->bytes, &first->bytes)
               ?: compare_keys(&second->count, &first->count);
}

static void stop(void *state, bool drained)
{
    struct leaks *leaks = state;
    struct held all = {0};

    pthread_mutex_lock(&leaks->lock);
    twalk_r(leaks->tree, add_to_place, leaks);
    pthread_mutex_unlock(&leaks->lock);
    if (leaks->places != NULL)
        qsort(leaks->places, leaks->place_count, sizeof all, compare_sizes);
    for (size_t i = 0; leaks->places != NULL && i < leaks->place_count; i++) {
        const struct held *place = &leaks->places[i];
        Dl_info module = {.dli_fname = "?"};

        all.count += place->count;
        all.bytes += place->bytes;
        dladdr((void *)(uintptr_t)place->key, &module);
        if (i < SHOWN_PLACES)
            calltap_plugin_print(leaks->plugin, "leaks: %lu (%lu bytes) from %s() at %s+%#lx %s",
                                 place->count, place->bytes, calltap_site_name(place->site),
                                 module.dli_fname, place->key - (uintptr_t)module.dli_fbase,
                                 module.dli_sname ?: "");
    }
    calltap_plugin_print(leaks->plugin, "leaks: %lu left (%lu bytes)", all.count, all.bytes);
    if (drained) {
        tdestroy(leaks->tree, free);
        free(leaks->places);
        free(leaks);
    }
}

/* Another thread may have been changing the tree, and what is in it is the parent's. */
static void start_again_in_child(void *thread_state, void *user)
{
    struct leaks *leaks = user;

    (void)thread_state;
    pthread_mutex_init(&leaks->lock, NULL);
    leaks->tree = NULL;
}

static int start(calltap_plugin *plugin, void **state)
{
    static const struct calltap_hooks hooks = {.size = sizeof hooks,
                                               .fork_child = start_again_in_child};
    struct leaks *leaks = *state = calloc(1, sizeof *leaks);
    calltap_tracer *tracer = NULL;

    if (leaks == NULL)
        return -ENOMEM;
    *leaks = (struct leaks){.plugin = plugin, .lock = PTHREAD_MUTEX_INITIALIZER};

    /* Its first call loads the unwinder, which must not happen inside malloc(). */
    backtrace(&(void *){NULL}, 1);
    if (calltap_tracer_create("leaks", leaks, &tracer) < 0 ||
        calltap_tracer_select(tracer, select_site) < 0 ||
        calltap_tracer_set_hooks(tracer, &hooks) < 0 || calltap_tracer_enable(tracer) < 0) {
        free(leaks);
        return -EINVAL;
    }
    return 0;
}

static const struct calltap_option options[] = {
    {"acquire", "malloc:*,!free", "A filter for the calls that acquire"},
    {"release", "free,realloc", "A filter for the calls that release"},
    {"output", NULL, "Append the list to this file, not to standard error"},
    {NULL, NULL, NULL},
};

static const struct calltap_typed_option typed_options[] = {
    {"acquire", CALLTAP_OPTION_FILTER},
    {"release", CALLTAP_OPTION_FILTER},
    {NULL, 0},
};

static const struct calltap_plugin_features features = {
    .size = sizeof features,
    .typed_options = typed_options,
    .stops_last = true,
    .names_process = true,
};

CALLTAP_PLUGIN_WITH("leaks", "Lists what was acquired and never released", options, start, stop,
                    &features);
