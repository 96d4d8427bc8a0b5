/* Telling someone who ran "calltap record" or "calltap run" why nothing was traced. */
#include "core/plugin/explain.h"

#include "base/filter.h"
#include "core/plugin/plugin.h"
#include "core/registry/site.h"
#include "core/registry/thread.h"
#include "core/registry/tracer.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SHORTEST_PART = 3,
    MOST_TERMS_NAMED = 10,
};

/* A thread gets its first pins for its first traced call. */
static bool was_any_site_hit(void)
{
    for (struct ct_thread *thread = ct_threads(); thread != NULL; thread = thread->next) {
        if (ct_load_relaxed(thread->chain.blocks) != NULL)
            return true;
    }
    return false;
}

/* Then the calls may well be in those, as when this is a shell or make. */
static bool had_children(void)
{
    struct rusage usage;

    return getrusage(RUSAGE_CHILDREN, &usage) == 0 && usage.ru_maxrss > 0;
}

/* How unlike @word the site's name is: misspelt, or else with more around it. INT_MAX if unrelated.
 */
static int unlikeness(const char *word, const char *name)
{
    int slips = ct_misspelling_distance(word, name);

    if (slips >= 0)
        return slips;
    if (strlen(word) >= SHORTEST_PART && strcasestr(name, word) != NULL &&
        2 * strlen(word) >= strlen(name))
        return (int)(strlen(name) - strlen(word));
    return INT_MAX;
}

static const calltap_site *find_similar(struct ct_span term)
{
    struct ct_span name = ct_term_name(term);
    const calltap_site *best = NULL;
    int least = INT_MAX;
    char word[CT_MAX_GLOB];

    name.start += strspn(name.start, "*");
    snprintf(word, sizeof word, "%.*s", (int)(ct_span_find(name, "*?[") - name.start), name.start);
    for (const calltap_site *site = NULL; (site = calltap_site_next(site)) != NULL;) {
        int distance = unlikeness(word, site->name);

        if (distance < least) {
            least = distance;
            best = site;
        }
    }
    return best;
}

static bool matches_some_site(struct ct_span term)
{
    for (const calltap_site *site = NULL; (site = calltap_site_next(site)) != NULL;) {
        if (ct_term_matches(term, site->domain, site->name))
            return true;
    }
    return false;
}

static void explain_term(struct ct_span term)
{
    const calltap_site *similar = find_similar(term);
    int length = (int)ct_span_length(term);

    if (similar != NULL)
        calltap_warn("no site matches '%.*s'; did you mean '%s:%s'?", length, term.start,
                     similar->domain, similar->name);
    else
        calltap_warn("no site matches '%.*s'; 'calltap list -w LIB' shows a wrapper's sites",
                     length, term.start);
}

static bool selects_some_site(const char *filter)
{
    for (const calltap_site *site = NULL; (site = calltap_site_next(site)) != NULL;) {
        if (ct_filter_selects(filter, site->domain, site->name))
            return true;
    }
    return false;
}

/* Name the terms that match nothing. Return whether the whole filter selects nothing. */
static bool explain_filter(const char *filter)
{
    struct ct_span term;
    unsigned idle_terms = 0;

    if (filter == NULL || ct_filter_check(filter) < 0)
        return false;
    for (struct ct_span rest = ct_span_of(filter); ct_filter_next_term(&rest, &term);) {
        if (!matches_some_site(term) && ++idle_terms <= MOST_TERMS_NAMED)
            explain_term(term);
    }
    if (idle_terms > MOST_TERMS_NAMED)
        calltap_warn("%u more terms of the filter match no site", idle_terms - MOST_TERMS_NAMED);
    if (selects_some_site(filter))
        return false;
    if (idle_terms == 0)
        calltap_warn("the filter '%s' excludes every site that it selects", filter);
    return true;
}

bool ct_is_launched(void)
{
    return strtol(secure_getenv("CALLTAP_LAUNCHED_PID") ?: "0", NULL, 10) == getpid();
}

/* Those that the user gave. Return whether the one that confines the plug-in selects nothing. */
static bool explain_plugin(const calltap_plugin *plugin, const char *shared)
{
    const struct calltap_typed_option *typed = plugin->features.typed_options;

    for (; typed != NULL && typed->name != NULL; typed++) {
        if (typed->type == CALLTAP_OPTION_FILTER)
            explain_filter(ct_spec_value(&plugin->spec, typed->name));
    }
    return plugin->filter != NULL && strcmp(plugin->filter, shared ?: "") != 0 &&
           explain_filter(plugin->filter);
}

void ct_explain_filters_of(const calltap_plugin *plugin)
{
    explain_plugin(plugin, NULL);
}

static bool has_earlier_tracer(const calltap_tracer *tracer)
{
    const struct cds_list_head *earlier = tracer->in_registry.prev;

    return earlier != &ct_tracers &&
           cds_list_entry(earlier, calltap_tracer, in_registry)->plugin == tracer->plugin;
}

/* By their tracers, since plug-ins that have stopped are on no list. */
static bool explain_filters(void)
{
    const char *shared = secure_getenv("CALLTAP_FILTER");
    bool is_explained = explain_filter(shared);
    struct ct_guard guard;
    calltap_tracer *tracer;

    if (ct_guard_begin_unasked(&guard) < 0)
        return is_explained;
    cds_list_for_each_entry(tracer, &ct_tracers, in_registry) {
        if (tracer->plugin != NULL && !has_earlier_tracer(tracer))
            is_explained |= explain_plugin(tracer->plugin, shared);
    }
    ct_guard_end_without_jobs(&guard);
    return is_explained;
}

void ct_explain_silence(void)
{
    if (!ct_is_launched() || had_children() || secure_getenv("CALLTAP_NEEDS_NO_SITE") != NULL)
        return;
    if (calltap_site_next(NULL) == NULL)
        calltap_warn("the program has no site; annotate it, or wrap a library with -w");
    else if (!explain_filters() && !ct_explain_expressions() && !was_any_site_hit())
        calltap_warn("no site was hit: the program made none of the selected calls, or makes them "
                     "in a way that preloading cannot see (static linking, dlsym(), ctypes, "
                     "RTLD_DEEPBIND, or from inside the library)");
}
