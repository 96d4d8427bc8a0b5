/* What is added up for the calls of a site: times, errors, bytes, values, and groups. */
#ifndef READ_TOTALS_H
#define READ_TOTALS_H

#include "format/layout.h"
#include "tools/read/histogram.h"
#include "tools/read/metric.h"

#include <glib.h>
#include <math.h>

/* For a time that the input cannot tell. It survives sums. */
#define UNKNOWN_NS ((double)NAN)

struct site;
struct callees;

/* Of a time that is estimated from some of the calls. */
struct time_error {
    float variance; /* in ns squared */
    float doubt_ns; /* that is not random */
};

/* How the values of a counter, or those of --sum, are spread. */
struct spread {
    double min;
    double max;
    double last;
    double last_ns;                  /* on the host's clock */
    uint64_t counts[CT_SUM_BUCKETS]; /* as in the trace */
};

/* The calls of one site, or of one of its groups. */
struct totals {
    const struct site *site;
    uint64_t count;
    double total_ns;
    double self_ns;
    double nested_ns; /* the part of the total in calls inside another of the same site */
    double min_ns;
    double max_ns;
    struct histogram histogram; /* a group with one call has none */
    int64_t open_calls;         /* negative for calls that began on another thread */
    int64_t left_calls; /* as by longjmp(); negative where another thread took them for that */
    double open_since_ns;
    double last_end_ns; /* it may be an earlier one's, for a site with thousands of calls */
    metric_values *metrics;

    float measured_ns; /* the total less the nested part, before any correction */
    float untimed_cost_ns;
    double cost_ns; /* of tracing: in that, and in the self time */
    double self_cost_ns;
    uint64_t untimed_count; /* among the count */
    struct time_error total_error;
    struct time_error self_error;

    unsigned counted; /* enum ct_counted */
    uint64_t errors;
    uint64_t bytes;
    struct ct_sum sum;
    struct spread *spread; /* or NULL */
    GHashTable *groups;    /* a set of struct group, or NULL */
};

/* The calls of one site that share a key. */
struct group {
    GStrv key;           /* empty for all the keys that found no room */
    unsigned file_count; /* of its parts, the first that name files */
    struct totals totals;
};

void totals_init(struct totals *totals, const struct site *site);
void totals_clear(struct totals *totals);

/* An array of struct totals, which clears them. */
GArray *totals_array_new(void);

void totals_add_call(struct totals *totals, double duration_ns, double self_ns);
void totals_add_cost(struct totals *totals, const struct callees *callees);
void totals_add_point(struct totals *totals);
void totals_add_value(struct totals *totals, double value, double host_ns);

/* Without the groups, and with them. */
void totals_merge(struct totals *sum, const struct totals *part);
void totals_merge_groups(struct totals *sum, const struct totals *part);

/* The group of @totals with the key of @like, or NULL; and the same, made if need be. */
const struct group *totals_find_group(const struct totals *totals, const struct group *like);
struct group *totals_group(struct totals *totals, const struct group *like);

/* Add the durations of @part to @histogram. */
void totals_fill_histogram(struct histogram *histogram, const struct totals *part);

/* NaN without any value. */
double sum_value(const struct ct_sum *sum);
double sum_mean(const struct ct_sum *sum);

#endif
