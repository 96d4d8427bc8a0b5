/* What a report shows: totals for each site, request latencies, calls in flight, call paths. */
#ifndef ANALYSIS_SUMMARY_H
#define ANALYSIS_SUMMARY_H

#include "tools/analysis/alignment.h"
#include "tools/analysis/files.h"
#include "tools/analysis/heap.h"
#include "tools/analysis/locks.h"
#include "tools/analysis/overhead.h"
#include "tools/analysis/process_tree.h"
#include "tools/analysis/ranks.h"
#include "tools/analysis/runs.h"
#include "tools/analysis/selection.h"
#include "tools/analysis/totals.h"
#include "tools/analysis/views.h"

/* What each section of a summary is about. */
enum division {
    UNDIVIDED,
    DIVIDE_BY_PROCESS,
    DIVIDE_BY_THREAD,
    DIVIDE_BY_PROGRAM,
    DIVIDE_BY_RUN,
};

/* Those that a user can choose, ended by NULL. */
extern const char *const division_names[];

/* The keys before these are those of enum time_index. */
enum sort_key {
    SORT_COUNT = TIME_COUNT,
    SORT_NAME,
    SORT_ERRORS,
    SORT_BYTES,
    SORT_SUM,
    SORT_METRIC,
};

struct summary_options {
    struct selection selection;
    enum division division;
    const struct runs *runs; /* to divide by those */
    int sort_key;
    unsigned top; /* rows for each section, or 0 for all */
    bool wants_paths[MEASURE_COUNT];
    bool takes_totals_as_paths; /* of one step, where a trace has no others */
    const char *metric;         /* to sort by, and to weigh the paths of calls with; or NULL */
    bool wants_metric_paths;    /* of each metric that is a sum */
    bool wants_calling_places;
    bool corrects_times;
    bool keeps_lines; /* apart, in the stacks of the heap and of locks */
    enum view view;
    double threshold; /* in percent */
    struct symbol_options symbols;
};

/* A thread, after its trace is closed. */
struct thread_label {
    const struct process *process;
    const char *program; /* in place of the rest, where processes are merged by that */
    unsigned number;
    uint32_t tid;
    unsigned thread_count;
    char name[CT_THREAD_NAME_SIZE + 1];
};

/* A line of source from which a site was called. */
struct calling_place {
    const struct place *place;
    struct cost cost; /* with the time of the calls inside */
};

struct row {
    struct totals totals;
    double thread_ns; /* how long the threads lived that called the site */
    rank_times *by_rank;
    GArray *calling_places; /* the costliest first, if they are wanted and stacks tell them; else
                               NULL */
};

struct section {
    struct thread_label label; /* as far as the division goes; else zero */
    GPtrArray *rows;
    unsigned rows_left_out;
    GHashTable *rows_by_site;                /* which owns them */
    GPtrArray *groups;                       /* of all of those, once it is finished */
    GArray *files;                           /* of struct file_totals, likewise */
    struct profile *profiles[MEASURE_COUNT]; /* or NULL */
    GHashTable *metric_profiles;             /* by metric, if they are wanted; else NULL */
    struct profile *stacks;                  /* for the calling places, or NULL */
    GPtrArray *origin;   /* of a thread: the places down to its creation, or NULL */
    struct heap *heap;   /* or NULL */
    struct locks *locks; /* or NULL */
};

static inline bool section_has_paths(const struct section *section, enum measure measure)
{
    return section->profiles[measure] != NULL && section->profiles[measure]->paths->len > 1;
}

/* NULL if it has none. */
static inline const struct profile *section_metric_profile(const struct section *section,
                                                           const struct metric *metric)
{
    return section->metric_profiles == NULL ? NULL
                                            : g_hash_table_lookup(section->metric_profiles, metric);
}

/* The time from the begin of a request to one of its steps, or to its end. */
struct latency {
    const struct site *begin;
    struct totals totals; /* whose site is the step or end */
    uint64_t on_other_threads;
};

/* The calls of one site that one thread had open at the end. */
struct flight {
    struct thread_label label;
    const struct site *site;
    uint64_t count;
    double open_for_ns; /* the oldest, up to the trace's last sign of life */
};

struct summary {
    struct summary_options options;
    GPtrArray *processes;
    GPtrArray *sections;
    struct section *section; /* that is being added to */
    struct recording asked;  /* the first with a question, which gives the keys their names */
    GPtrArray *latencies;
    GArray *flights;
    unsigned first_flight_of_stream; /* whose pieces are being added */
    GPtrArray *metrics;              /* that the traces declare, in order of name */
    const struct metric *chosen;     /* the one that the options name, if it is among those */
    struct losses losses;
    struct overhead overhead;
    uint64_t unfinished_requests;
    uint64_t unmatched_request_events;
    bool lacks_request_events; /* requests were counted, but not logged */
    bool has_partial_totals;   /* from events, some of which were lost */

    bool has_paths[MEASURE_COUNT]; /* wanted, and recorded in some trace */
    bool has_thread_paths;         /* in some section, once it is finished */
    bool has_partial_tree;
    bool has_calling_places;
    struct sampling sampling; /* with the lowest of the rates */
    bool has_mixed_clocks;
    const struct metric
        *weighing_event; /* that the paths of samples have for their time, or NULL */
    struct cost samples; /* of the selected threads, whatever the filter */
    uint64_t cut_samples;
    struct naming *naming;
    struct stack_table *stacks;
    bool has_whole_heap; /* of some process, from its start */

    struct alignment *alignment; /* once it is finished */
    GPtrArray *tree;             /* of processes, likewise */
    rank_times *ranks;
    rank_times *outside_mpi;

    GHashTable *sites; /* its own copies, one for each place in the source */
    GHashTable *sections_by_program;
    GHashTable *sections_by_tid; /* of the present stream */
    GHashTable *latencies_by_sites;
};

struct summary *summary_new(const struct summary_options *options);

/* The summary keeps no pointer into @trace. */
void summary_add(struct summary *summary, struct trace *trace);

/* Sort, and cut to the top rows. */
void summary_finish(struct summary *summary);

void summary_free(struct summary *summary);

/* These return false unless there are several ranks. */
bool summary_imbalance(const struct summary *summary, const struct row *row,
                       struct imbalance *imbalance);
bool summary_outside_mpi(const struct summary *summary, struct imbalance *imbalance);

/* The rank that the others wait for, or -1. */
int summary_slowest_rank(const struct summary *summary);

/* The share of its threads' time that the site took, in percent. */
double row_percent(const struct row *row);

/* With overhead and lost samples. */
double summary_sampled_ns(const struct summary *summary);
double summary_sample_rate(const struct summary *summary);

/* The rows of @profile that the options ask for. */
struct view_rows summary_view(const struct summary *summary, const struct profile *profile);

/* Whether the options name a metric of @measure, which is the heap or locks, and that is there. */
bool summary_names_metric_of(const struct summary *summary, enum measure measure);

/* What ranks and weighs the stacks of @measure: that metric, or else the one that tells most. */
enum stack_metric summary_stack_metric(const struct summary *summary, enum measure measure);

/* The struct stack_row of the heap or of locks; NULL if that was not recorded. */
const GArray *section_stack_rows(const struct section *section, enum measure measure);

/* The struct hang of all sections, in an array for the caller to free. */
GPtrArray *summary_hangs(const struct summary *summary);

/* In no order, for the caller to free. */
GPtrArray *section_find_groups(const struct section *section);
int compare_keys(const struct group *left, const struct group *right);

/* For the parts of the summary. */
void summary_order(const struct summary *summary, struct section *section);
const struct site *summary_own_site(struct summary *summary, const struct site *site);
int compare_sites(const struct site *left, const struct site *right);
void summary_add_requests(struct summary *summary, struct trace *trace, const bool *is_selected);
void summary_add_rank(struct summary *summary, const struct process *process);
void summary_add_sampling(struct summary *summary, const struct trace *trace);
void summary_add_paths(struct summary *summary, struct trace *trace, const struct thread *thread,
                       const bool *is_selected, GHashTable *creators);
void summary_finish_paths(struct section *section);
struct section *summary_section_of_process(struct summary *summary, const struct process *process);
void summary_add_stacks(struct summary *summary, struct trace *trace,
                        const struct process *process);
void summary_finish_stacks(const struct summary *summary, struct section *section);

/* Return whether any row has one. */
bool summary_find_calling_places(struct section *section);
GHashTable *latency_table_new(void);
void latency_free(void *latency);
int compare_latencies(const void *left, const void *right);

#endif
