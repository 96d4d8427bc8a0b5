/* What every reader gives and every analysis takes. Times are in nanoseconds. */
#ifndef TRACE_MODEL_H
#define TRACE_MODEL_H

#include "tools/trace/histogram.h"

#include <calltap/site.h>

#include <glib.h>
#include <math.h>

/* For a time that the input cannot tell. It survives sums. */
#define UNKNOWN_NS ((double)NAN)

struct site_arg {
    char *name;
    char *type_name;
    enum calltap_type type;
    uint32_t size;
};

struct site {
    unsigned number; /* counts from 0 in its trace */
    enum calltap_kind kind;
    char *domain;
    char *name;
    char *file;
    char *function;
    unsigned line;
    unsigned arg_count;
    bool has_result;
    struct site_arg *args; /* then the result */
};

struct thread {
    unsigned number; /* counts from 1 in its trace */
    uint32_t tid;
    char *name;
    unsigned thread_count; /* more than 1 if a size limit made threads share their totals */
    double start_ns;       /* since the start of the trace */
    double end_ns;
    double lifetime_ns;
};

/* One thread's calls of one site. */
struct totals {
    const struct site *site;
    uint64_t count;
    double total_ns;
    double self_ns;
    double min_ns;
    double max_ns;
    struct histogram histogram;
    int64_t open_calls; /* negative for calls that began on another thread */
    double open_since_ns;
};

enum ending {
    ENDING_COMPLETE,
    ENDING_RUNNING,
    ENDING_DIED, /* by a signal, _exit() or exec() */
    ENDING_DAMAGED,
};

struct process {
    char *path;
    char *host;
    char *program;
    char *command;
    uint32_t pid;
    int rank; /* or -1 */
    enum ending ending;
    double duration_ns;
    unsigned selected_sites;
};

struct losses {
    uint64_t unrecorded_events;
    uint64_t lost_calls;
    uint64_t suppressed_calls;
    uint64_t abandoned_calls;
    uint64_t lost_sites;
};

struct trace;

/* What differs between input formats. */
struct trace_format {
    /* An array of struct totals, which frees their histograms. */
    GArray *(*read_totals)(struct trace *trace, const struct thread *thread);
    void (*close)(struct trace *trace);
};

struct trace {
    const struct trace_format *format;
    struct process process;
    struct losses losses;
    GPtrArray *sites;
    GPtrArray *threads;
    GPtrArray *warnings; /* sentences on what could not be read */
};

#define TRACE_ERROR g_quark_from_static_string("trace")

/* For readers: start and end the common part. */
void trace_init(struct trace *trace, const struct trace_format *format, const char *path);
struct site *trace_add_site(struct trace *trace);
struct thread *trace_add_thread(struct trace *trace);
void trace_warn(struct trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);
GArray *totals_array_new(void);

void trace_close(struct trace *trace);

struct site *site_copy(const struct site *site);
void site_free(void *site);
bool site_has_duration(const struct site *site);
const char *site_kind_name(const struct site *site);

struct process *process_copy(const struct process *process);
void process_free(void *process);

#endif
