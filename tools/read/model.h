/* What every reader gives and every analysis takes. Times are in nanoseconds. */
#ifndef READ_MODEL_H
#define READ_MODEL_H

#include "format/decode.h"
#include "tools/read/totals.h"

#include <calltap/call.h>

#include <glib.h>
#include <math.h>

struct site_arg {
    char *name;
    char *type_name;
    enum calltap_type type;
    uint32_t size;
    char *enumerators; /* as in struct calltap_hints */
};

struct site {
    unsigned number; /* counts from 0 in its trace */
    enum calltap_kind kind;
    GRefString *domain;
    GRefString *name;
    GRefString *file;
    GRefString *function;
    unsigned line;
    unsigned arg_count;
    bool has_result;
    bool lacks_hints; /* its trace cannot say which results are failures */
    enum ct_cost_class cost_class;
    struct site_arg *args; /* then the result */

    /* What tracing adds to a call: in its own duration, and in its caller's. 0 if unknown. */
    float inside_ns;
    float outside_ns;
};

/* What has happened inside a call. */
struct callees {
    double ns;
    double cost_ns;      /* of tracing them and theirs */
    double self_cost_ns; /* the part of that which is in none of their durations */
};

static inline void callees_merge(struct callees *sum, const struct callees *part)
{
    sum->ns += part->ns;
    sum->cost_ns += part->cost_ns;
    sum->self_cost_ns += part->self_cost_ns;
}

static inline void callees_add_call(struct callees *sum, const struct site *site, double ns,
                                    const struct callees *its_own)
{
    callees_merge(sum, &(struct callees){ns, its_own->cost_ns + site->inside_ns + site->outside_ns,
                                         site->outside_ns});
}

static inline void callees_add_point(struct callees *sum, const struct site *site)
{
    callees_add_call(sum, site, 0, &(struct callees){0});
}

struct thread {
    unsigned number; /* counts from 1 in its trace */
    uint32_t tid;
    char *name;
    unsigned thread_count; /* more than 1 if a size limit made threads share their totals */
    double start_ns;       /* since the start of the trace */
    double end_ns;
    double lifetime_ns;
    double first_event_ns; /* no event is earlier */
    uint64_t event_bound;  /* no fewer than its events of all kinds */
    bool lacks_last_events;
    const struct thread *creator; /* or NULL */
    unsigned created_in;          /* among the contexts of its creator's samples */
};

enum measure {
    MEASURE_CALLS,
    MEASURE_SAMPLES,
    THREAD_MEASURES, /* those above are kept for each thread, and the others for a process */
    MEASURE_HEAP = THREAD_MEASURES,
    MEASURE_LOCKS,
    MEASURE_COUNT,
};

/* Ended by NULL. */
extern const char *const measure_names[];

/* In the paths of a metric, it counts that metric's values, and has their sum for its time. */
struct cost {
    uint64_t count;
    double ns;
    double waiting_ns; /* a part of that */
    double events[CT_SAMPLE_EVENTS];
};

void cost_add(struct cost *sum, const struct cost *part);

/* Short waits and events may be there with a count of 0. */
bool cost_exists(const struct cost *cost);

/* By enum ct_sample_event. They are in no trace's list of metrics, which are those of calls. */
extern const struct metric event_metrics[CT_SAMPLE_EVENTS];

/* The event that a user calls @name, in any case; or -1, also for NULL. */
int event_find(const char *name);

struct module {
    char *path;
    char *build_id; /* in hexadecimal, or "" */
    uint64_t file_size;
    uint64_t modified_ns;
    const char *trace_folder; /* interned, or NULL */
};

char *build_id_text(const uint8_t *bytes, size_t size);
void module_free(void *module);

/* A function of an interpreted program, or generated code. The texts are interned. */
struct logical_name {
    const char *language;
    const char *function;
    const char *file;
};

/* A node of one thread's calling-context tree: an open call, a native or logical frame, or a cut.
 */
struct context {
    unsigned parent; /* an earlier index */
    bool is_cut;
    bool is_pathless;  /* stands for the unknown callers of the calls below it */
    bool is_elsewhere; /* stands for waiting that has no stack */
    unsigned line;
    const struct logical_name *logical; /* or NULL */
    const struct site *site;
    const struct module *module; /* NULL for code in none */
    uint64_t address;
    uint64_t function_address;
    struct cost cost; /* its own samples, or its calls with their self time */
};

/* An array of struct context that has only the root. */
GArray *contexts_new(void);

struct sampling {
    unsigned rate;                            /* that was asked for; 0 without samples of time */
    bool is_wall;                             /* they have waiting too */
    bool follows_waits;                       /* by their calls, and not by signals */
    uint64_t event_periods[CT_SAMPLE_EVENTS]; /* 0 for one that was not sampled */
    double cpu_ns; /* that the process used meanwhile; these two may be unknown */
    double page_faults;
    struct cost overhead; /* with all events that have no stack */
    struct cost lost;
    uint64_t missed_threads;
};

/* The first that was sampled, or -1. */
int sampling_first_event(const struct sampling *sampling);

/* It stands for the time or the events that end when it was taken. */
struct timed_sample {
    double time_ns;
    unsigned context;
    struct cost cost;
};

/* Those of one thread, which it has in the modes log and stream. Free both arrays. */
struct timed_samples {
    GArray *contexts;
    GArray *samples; /* in order of time */
    uint64_t overwritten;
    double complete_from_ns;
};

/* From when on none is missing. */
double timed_samples_start_ns(const struct timed_samples *timed);

enum ending {
    ENDING_COMPLETE,
    ENDING_SNAPSHOT,
    ENDING_RUNNING,
    ENDING_DIED, /* by a signal, _exit() or exec() */
    ENDING_DAMAGED,
};

/* How a trace was made. Texts are interned by GLib; "" if there was none, and NULL if unknown. */
struct recording {
    unsigned modes;
    const char *filter;
    const char *stacks;
    const char *wrappers;
    const char *clock;
    uint64_t matched_terms; /* as in the trace's header */
    bool times_some;

    /* These are NULL unless something was asked. */
    const char *where;
    const char *groups; /* a list, with semicolons */
    const char *sum;
    bool has_files;
    unsigned max_groups;
};

struct notice {
    const char *text; /* interned; NULL after the last */
    uint64_t count;
};

struct process {
    char *path;
    char *host;
    char *program;
    char *command;
    uint32_t pid;
    uint32_t parent_pid; /* or 0 */
    int rank;            /* or -1 */
    enum ending ending;
    enum ct_ending last_act;
    unsigned exit_status;
    struct ct_killed_child killed[CT_MAX_KILLED]; /* its own children; a free place has pid 0 */
    double duration_ns;
    double cpu_ns; /* may be unknown */
    unsigned selected_sites;
    unsigned snapshots;
    unsigned skipped_snapshots;
    struct recording recording;
    struct notice notices[CT_MAX_NOTICES + 1];
    uint64_t dropped_notices;
    uint64_t backward_steps; /* of its clock */
    bool is_restarted;       /* after its first trace was truncated */
    uint64_t piece;          /* of a stream, from 1; or 0 */
    bool is_continued;       /* in a further piece */

    /* Its start: on a clock of its host's, and on the wall clock or else 0. */
    uint64_t clock_start;
    double clock_unit_ns; /* 0 if it has no times at all */
    uint64_t wall_start_ns;

    /* Unknown until trace_find_mpi(): its own time while MPI was up, and when that began. */
    double outside_mpi_ns;
    double mpi_ready_ns;
};

struct losses {
    uint64_t overwritten_events;
    uint64_t unrecorded_events;
    struct ct_refusal refusals[4 * CT_MAX_REFUSALS]; /* the known causes of those */
    uint64_t lost_calls;
    uint64_t too_deep_calls; /* these three are the known causes of the lost calls */
    uint64_t foreign_calls;
    uint64_t memoryless_calls;
    uint64_t suppressed_calls;
    uint64_t abandoned_calls;
    uint64_t lost_sites;
    uint64_t unplaced_calls;
    uint64_t unbinned_calls;
    uint64_t unevaluated_calls;
    bool has_uncounted; /* events are missing, and the input cannot tell how many */
};

void losses_add(struct losses *sum, const struct losses *part);

/* All that the traces should hold and do not. */
uint64_t losses_events(const struct losses *losses);

/* Whether calls that were traced are missing from the events. */
bool losses_break_events(const struct losses *losses);

enum event_kind {
    EVENT_BEGIN,
    EVENT_END,
    EVENT_POINT,
    EVENT_LEFT,       /* a call seems to have been left; its end may yet come, as a stray one */
    EVENT_VALUE,      /* of a metric, for the event before it; pairing takes these in */
    EVENT_GAP,        /* events are missing before this time */
    EVENT_NEW_THREAD, /* another thread's events follow */
    EVENT_UNFINISHED, /* from a timeline, after a thread's last event: a call with no end */
};

/* One thread's events never go back in time. */
struct event {
    enum event_kind kind;
    const struct site *site;
    double time_ns;
    bool is_inherited; /* a begin that is gone; the call was open at this time */
    double began_ns;   /* of a late begin, or an end that may be an outer call's; else unknown */
    bool has_values;
    struct ct_words values; /* valid until the next event */
    enum calltap_outcome outcome;
    unsigned flags; /* enum ct_payload_flag */
    int error;
    uint64_t lost;                  /* in a gap; 0 if the input cannot tell */
    const struct ct_writer *writer; /* of a new thread */
    struct metric_value metric;     /* of a value */
};

/* When a begin's call began: earlier than the event, if a condition had to wait for its end. */
static inline double event_begin_ns(const struct event *begin)
{
    if (begin->is_inherited)
        return UNKNOWN_NS;
    return isnan(begin->began_ns) ? begin->time_ns : begin->began_ns;
}

/* Decode the arguments of @event, or an end's result. Return how many there are. */
unsigned event_get_values(const struct event *event, struct ct_value values[CT_MAX_VALUES]);

/* The same for what the function has written through its arguments. */
unsigned event_get_outputs(const struct event *end, struct ct_description outputs[CT_MAX_VALUES]);

struct trace;
struct recorded_stacks;

/* The events that a reader needs. */
struct seek {
    double from_ns;
    double to_ns;
    unsigned last_parts; /* of those that the format has for that time; or 0 for all */
};

/* What differs between input formats. */
struct trace_format {
    /* An array of struct totals, which clears them. */
    GArray *(*read_totals)(struct trace *trace, const struct thread *thread);

    /* Only for a trace that has a tree or samples. */
    GArray *(*read_contexts)(struct trace *trace, const struct thread *thread,
                             enum measure measure);

    /* Only for a trace that has samples. */
    void (*read_samples)(struct trace *trace, const struct thread *thread,
                         struct timed_samples *timed);

    /* Only for a trace that has a tree and metrics: give @contexts of calls the cost in @metric. */
    void (*read_metric)(struct trace *trace, const struct thread *thread,
                        const struct metric *metric, GArray *contexts);

    /* Only for a trace that has a heap or locks. See stacks.h. */
    void (*read_stacks)(struct trace *trace, struct recorded_stacks *stacks);

    /* As read_totals(), from the events. It or its result is NULL if they must be paired for that.
     */
    GArray *(*sum_events)(struct trace *trace, const struct thread *thread);

    /*
     * It may be NULL. From now on, the thread's events may lack others than those that are needed
     * and the begins and ends of the calls around those. Return whether last_parts has left out
     * some.
     */
    bool (*seek)(struct trace *trace, const struct thread *thread, struct seek seek);

    void *(*open_events)(struct trace *trace, const struct thread *thread);
    bool (*next_event)(void *cursor, struct event *event);
    void (*close_events)(void *cursor);

    void (*close)(struct trace *trace);
};

struct trace {
    const struct trace_format *format;
    struct process process;
    struct losses losses;
    bool has_totals;      /* else they come from the events */
    bool has_bare_totals; /* counts and sums alone, so that whole events tell more */
    bool has_events;
    bool has_tree;
    bool has_heap;
    bool has_locks;
    bool has_measured_costs;
    bool is_corrected; /* its times are to be given without the cost of tracing */
    double pace;       /* of its machine while it was recorded, or 0 */
    uint64_t slow_events;
    bool is_narrowed; /* to the time between these; see analysis/phase.h */
    double from_ns;
    double to_ns;
    struct sampling sampling;
    GPtrArray *sites;
    GPtrArray *threads;
    GPtrArray *metrics;  /* in order of name */
    GPtrArray *warnings; /* messages on what could not be read */
};

static inline bool trace_covers(const struct trace *trace, double ns)
{
    return !trace->is_narrowed || (ns >= trace->from_ns && ns <= trace->to_ns);
}

#define TRACE_ERROR g_quark_from_static_string("trace")

/* For readers: start and end the common part. */
void trace_init(struct trace *trace, const struct trace_format *format, const char *path);
struct site *trace_add_site(struct trace *trace);
struct thread *trace_add_thread(struct trace *trace);

/* Something for the user to know. The second also marks the trace as damaged. */
void trace_note(struct trace *trace, const char *text);
void trace_warn(struct trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A command line whose arguments each end in a zero, as one string. */
char *join_arguments(const char *command, size_t size);

void trace_close(struct trace *trace);

struct site *site_copy(const struct site *site);
void site_free(void *site);
bool site_has_duration(const struct site *site);
bool site_is_request(const struct site *site);
const char *site_kind_name(const struct site *site);

bool process_is_complete(const struct process *process);

/* Whether @process is the piece after @before. */
bool process_continues(const struct process *process, const struct process *before);

struct process *process_copy(const struct process *process);
void process_free(void *process);

#endif
