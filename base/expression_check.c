/* Telling a user what is wrong with an expression, where, and which names there are. */
#include "base/expression_parts.h"
#include "base/filter.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define OWN_NAMES "result errno failed duration thread caller"

enum {
    SHOWN_AROUND = 30,
    LIST_SIZE = 260,
    NAME_SIZE = 64,
};

/* Of the selected sites. */
struct names {
    char wanted[NAME_SIZE];
    char nearest[NAME_SIZE];
    int distance;
    char list[LIST_SIZE]; /* each after a space */
    bool is_cut;
    bool has_wanted;
};

static void consider(struct names *names, struct ct_span span)
{
    char name[NAME_SIZE];

    snprintf(name, sizeof name, "%.*s", CT_SPAN(span));

    int distance = ct_misspelling_distance(names->wanted, name);

    if (distance >= 0 && distance < names->distance && strcmp(name, names->wanted) != 0) {
        names->distance = distance;
        stpcpy(names->nearest, name);
    }
}

static void consider_words(struct names *names, const char *text)
{
    for (const char *at = text ?: ""; *at != '\0'; at += *at != '\0') {
        struct ct_span word = {at, at + strspn(at, CT_WORD_CHARACTERS)};

        /* In details, only the names of constants are followed by a space. */
        if (*word.end == ' ')
            consider(names, word);
        at = word.end;
    }
}

static void add_site(struct names *names, const calltap_site *site)
{
    char word[NAME_SIZE];

    for (unsigned i = 0; i < calltap_site_arg_count(site); i++) {
        const struct calltap_arg *arg = calltap_site_arg(site, i);
        size_t used = strlen(names->list);

        names->has_wanted |= strcmp(arg->name, names->wanted) == 0;
        consider(names, ct_span_of(arg->name));
        consider_words(names, arg->hints.enumerators);
        consider_words(names, arg->hints.details);
        snprintf(word, sizeof word, " %.60s,", arg->name);
        if (strstr(names->list, word) != NULL)
            continue;
        names->is_cut |= used + strlen(word) >= sizeof names->list;
        if (!names->is_cut)
            stpcpy(names->list + used, word);
    }
}

static bool is_selected(const calltap_site *site, const char *filter)
{
    return calltap_site_is_loaded(site) &&
           ct_filter_selects(filter, calltap_site_domain(site), calltap_site_name(site));
}

static void add_names(struct ct_compilation *job, const char *filter)
{
    const char *place = job->text.start + job->fault.place;
    struct names names = {.distance = INT_MAX};
    size_t used = strlen(job->fault.message);

    snprintf(names.wanted, sizeof names.wanted, "%.*s", (int)strspn(place, CT_WORD_CHARACTERS),
             place);
    consider_words(&names, OWN_NAMES " ");
    for (int number = 1; strerrorname_np(number) != NULL || number < EHWPOISON; number++)
        consider(&names, ct_span_of(strerrorname_np(number) ?: ""));
    for (const calltap_site *site = NULL; (site = calltap_site_next(site)) != NULL;) {
        if (is_selected(site, filter))
            add_site(&names, site);
    }
    if (names.has_wanted && place != job->text.start) {
        snprintf(job->fault.message, sizeof job->fault.message,
                 "no one site has both '%s' and the names before it; arg1 and so on fit any",
                 names.wanted);
        return;
    }
    snprintf(job->fault.message + used, sizeof job->fault.message - used,
             "%s%s%s There are:%s%s arg1 and so on, result, errno, failed, duration, thread, "
             "caller and path(fd)",
             *names.nearest != '\0' ? "; did you mean '" : ".", names.nearest,
             *names.nearest != '\0' ? "'?" : "", names.list,
             names.is_cut ? " more (-f narrows them)," : "");
}

/* The fault that says most is the one furthest on, and there one about a type. */
static bool fits_a_site(struct ct_compilation *job, const char *filter)
{
    struct ct_compilation trial = *job;
    const calltap_site *worst = NULL;

    while ((trial.site = calltap_site_next(trial.site)) != NULL) {
        if (!is_selected(trial.site, filter))
            continue;
        if (ct_expression_compile(&trial))
            return true;
        if (worst == NULL || 2 * trial.fault.place + !trial.fault.lacks_name >
                                 2 * job->fault.place + !job->fault.lacks_name) {
            worst = trial.site;
            job->fault = trial.fault;
        }
    }

    size_t used = strlen(job->fault.message);

    if (worst != NULL && job->fault.lacks_name)
        add_names(job, filter);
    else if (worst != NULL)
        snprintf(job->fault.message + used, sizeof job->fault.message - used, " (in %s)",
                 calltap_site_name(worst));
    return worst == NULL;
}

static int refuse(const char *option, const struct ct_compilation *job)
{
    const char *place = job->text.start + job->fault.place;
    struct ct_span shown = {
        job->fault.place > SHOWN_AROUND ? place - SHOWN_AROUND : job->text.start,
        job->text.end - place > SHOWN_AROUND ? place + SHOWN_AROUND : job->text.end};

    return calltap_fail(-EINVAL, "%s '%s%.*s%s', at column %u: %s", option,
                        shown.start > job->text.start ? "..." : "", CT_SPAN(shown),
                        shown.end < job->text.end ? "..." : "", job->fault.place + 1,
                        job->fault.message);
}

int ct_expressions_check(const char *option, const char *list, enum ct_purpose purpose,
                         const char *sites, unsigned *traits)
{
    struct ct_span rest = ct_span_of(list);
    struct ct_compilation job = {.text = rest, .purpose = purpose};

    for (bool is_first = true;
         purpose == CT_PURPOSE_KEY ? ct_expression_next(&rest, &job.text) : is_first;
         is_first = false) {
        if (!ct_expression_compile(&job) || (sites != NULL && !fits_a_site(&job, sites)))
            return refuse(option, &job);
        *traits |= job.traits;
    }
    return 0;
}
