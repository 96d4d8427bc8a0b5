/* The layout of a trace, shared by writers and readers. docs/trace-format.md describes it. */
#ifndef CT_LAYOUT_H
#define CT_LAYOUT_H

#include "base/metric.h"
#include "format/cost.h"

#include <elf.h>
#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#define CT_TRACE_MAGIC "\211CTAP\r\n\032"
#define CT_TRACE_SUFFIX ".calltap"
#define CT_CHUNK_MAGIC 0x6b6e6863u
#define CT_MAX_TRACE_SIZE (UINT64_C(1) << 40)

/* Set by record to the output folder, if it made that itself. */
#define CT_OWN_FOLDER_VARIABLE "CALLTAP_OWN_FOLDER"

#ifdef __x86_64__
#define CT_MACHINE EM_X86_64
#else
#define CT_MACHINE EM_AARCH64
#endif

enum {
    CT_TRACE_VERSION = 2,
    CT_VERSION_1_HEADER_SIZE = 2048,
    CT_CHUNK_ALIGNMENT = 256,
    CT_MAX_CHUNK_SIZE = 1 << 20,
    CT_SMALLEST_RING = 4096,
    CT_SMALLEST_TRACE_LIMIT = 65536,
    CT_SMALLEST_PIECE = 1 << 20,
    CT_MAX_TEXT = 1024, /* a longer name is cut, and ends in a hash of the whole */
    CT_THREAD_NAME_SIZE = 16,
    CT_MAX_FRAMES = 512,    /* of a stack, and as many open calls */
    CT_MAX_NODES = 1 << 20, /* of one buffer's tree */
    CT_MAX_MODULES = 1 << 13,
    CT_NO_MODULE = CT_MAX_MODULES,
    CT_MAX_BUILD_ID = 32,
    CT_MAX_SAMPLE_RATE = 10000,
};

enum ct_mode {
    CT_MODE_ACCUM = 1,
    CT_MODE_LOG = 2,
    CT_MODE_STREAM = 4,
    CT_MODE_ARGS = 8,
    CT_MODE_TREE = 16,
};

enum ct_trace_flag {
    CT_TRACE_COMPLETE = 1,
    CT_TRACE_SNAPSHOT = 2,
    CT_TRACE_UNLOCKED = 4,       /* its file system drops the lock that shows a running process */
    CT_TRACE_RESTARTED = 8,      /* it follows one of the same process that was truncated */
    CT_TRACE_CONTINUED = 16,     /* it is a piece of a stream, and not the last */
    CT_TRACE_NATIVE_FRAMES = 32, /* no interpreter was asked for its own */
};

/* One moment on all three clocks. */
struct ct_anchor {
    uint64_t ticks;
    uint64_t monotonic_ns;
    uint64_t realtime_ns;
};

static inline double ct_ns_per_tick(const struct ct_anchor *start, const struct ct_anchor *end)
{
    if (end->ticks <= start->ticks || end->monotonic_ns <= start->monotonic_ns)
        return 1;
    return (double)(end->monotonic_ns - start->monotonic_ns) / (double)(end->ticks - start->ticks);
}

enum ct_sample_clock {
    CT_SAMPLE_CPU,
    CT_SAMPLE_WALL,
    CT_SAMPLE_WAITS, /* CPU time, and the time in calls that wait */
};

enum ct_sample_event {
    CT_EVENT_PAGE_FAULTS,
    CT_EVENT_CYCLES,
    CT_EVENT_INSTRUCTIONS,
    CT_EVENT_CACHE_MISSES,
    CT_EVENT_BRANCH_MISSES,
    CT_SAMPLE_EVENTS,
};

struct ct_sampling {
    uint32_t rate; /* that was asked for, in Hz; 0 without samples of time */
    uint32_t clock;
    uint64_t cpu_ns; /* of the process while it was sampled, up to the last disable */
    uint64_t overhead_samples;
    uint64_t overhead_ns;
    uint64_t lost_samples; /* for lack of room */
    uint64_t lost_ns;
    uint64_t missed_threads;
};

enum ct_clock_kind {
    CT_CLOCK_UNKNOWN,
    CT_CLOCK_COUNTER,
    CT_CLOCK_MONOTONIC,
};

enum {
    CT_MAX_REFUSALS = 8,
    CT_MAX_NOTICES = 16,
    CT_MAX_KILLED = 16,
    CT_NOTICE_SIZE = 256,
    CT_WATCHED_TERMS = 64,

    /* Causes that no system call gives here. */
    CT_CAUSE_MAX_SIZE = E2BIG,
    CT_CAUSE_LOG_SIZE = EMSGSIZE,
};

/* One reason why the trace could not grow. */
struct ct_refusal {
    uint64_t cause; /* an errno, or 0 in a free place */
    uint64_t events;
};

struct ct_notice {
    uint64_t count; /* 0 if it is from before the trace began */
    char text[CT_NOTICE_SIZE];
};

enum ct_ending {
    CT_ENDING_UNKNOWN,
    CT_ENDING_EXIT,
    CT_ENDING_EXEC,
};

struct ct_killed_child {
    uint32_t pid;
    uint32_t signal;
};

struct ct_trace_header {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
    uint64_t size; /* where the next chunk goes */
    uint32_t flags;
    uint32_t modes;
    uint32_t pid;
    uint32_t parent_pid;
    int32_t rank; /* or -1 */
    uint32_t selected_sites;
    struct ct_anchor start;
    struct ct_anchor end;       /* until the trace is complete, only a little after start */
    uint64_t unrecorded_events; /* by threads for which there was no room */
    uint64_t lost_calls;
    uint64_t suppressed_calls;
    uint64_t abandoned_calls;
    uint64_t lost_sites;
    uint32_t snapshots;
    uint32_t skipped_snapshots;
    struct ct_sampling sampling;
    uint64_t unplaced_calls;                  /* that are in the totals, and not in the tree */
    uint64_t event_periods[CT_SAMPLE_EVENTS]; /* 0 for one that is not sampled */
    uint64_t page_faults; /* of the process while those were sampled, up to the last disable */
    char host[128];
    char program[128];
    char command[1536]; /* a zero after each argument, as far as they fit */

    /* From version 2 on. */
    uint32_t checksum; /* of this header; not 0 once every chunk has one */
    uint32_t chunk_count;
    uint32_t machine; /* as in ELF */
    uint32_t clock;
    uint64_t too_deep_calls; /* these two are among the lost calls */
    uint64_t foreign_calls;
    uint64_t left_calls;     /* that the recorder saw begin, and will not see end */
    uint64_t unbinned_calls; /* that are in the totals, and not in a histogram */
    uint64_t backward_steps; /* of the clock */
    uint64_t matched_terms;  /* a bit for each of the filter's first terms that selected a site */
    uint64_t dropped_notices;
    struct ct_refusal refusals[CT_MAX_REFUSALS];
    uint64_t piece;        /* its number, from 1, if the stream was cut; else 0 */
    uint64_t start_cpu_ns; /* that the process had used at the start, and at the end */
    uint64_t end_cpu_ns;
    uint16_t ending; /* enum ct_ending */
    uint16_t exit_status;
    uint32_t killed_count;
    struct ct_killed_child killed[CT_MAX_KILLED]; /* the latest of those that it has waited for */
    uint64_t unevaluated_calls; /* for which the condition or the summand was unknown */
    struct ct_cost costs[CT_COST_CLASSES];
    uint32_t time_every; /* or 0 */
    uint32_t pace; /* of the machine when the costs were measured; 0 if they are only those of the
                      clock */
    char filter[CT_MAX_TEXT]; /* these three are cut to fit, and then end in "..." */
    char stacks[240];
    char wrappers[256];
    struct ct_notice notices[CT_MAX_NOTICES];
};

enum ct_chunk_kind {
    CT_CHUNK_RECORDS = 1,
    CT_CHUNK_EVENTS,
};

struct ct_chunk {
    uint32_t magic; /* written last */
    uint32_t kind;
    uint32_t size; /* with this header; a multiple of CT_CHUNK_ALIGNMENT */
    uint32_t buffer_id;
    uint64_t offset;   /* its own, so that other bytes are never taken for a chunk */
    uint32_t used;     /* with this header; written after what it covers */
    uint32_t checksum; /* of those bytes, once they are final; else 0 */
};

enum ct_record_kind {
    CT_RECORD_THREAD = 1,
    CT_RECORD_ANCHOR,
    CT_RECORD_SITE,
    CT_RECORD_TOTALS,
    CT_RECORD_BUCKETS,
    CT_RECORD_NODE,
    CT_RECORD_MODULE,
    CT_RECORD_SAMPLED_THREAD,
    CT_RECORD_METRIC,
    CT_RECORD_VALUE,
    CT_RECORD_QUERY,
    CT_RECORD_GROUP,
    CT_RECORD_GROUP_BUCKETS,
    CT_RECORD_SUM,
    CT_RECORD_STACKS, /* from here on, see stacks.h */
    CT_RECORD_HEAP,
    CT_RECORD_HEAP_COUNTS,
    CT_RECORD_HEAP_STACK,
    CT_RECORD_HEAP_SIZE,
    CT_RECORD_LOCKS,
    CT_RECORD_LOCK,
    CT_RECORD_WAIT,
    CT_RECORD_LOCKER,
    CT_RECORD_NAME, /* from here on, see samples.h */
    CT_RECORD_SAMPLE_TIMES,
    CT_RECORD_THINNING,
};

struct ct_record {
    uint16_t kind;
    uint16_t size; /* with this header; a multiple of 8 */
    uint32_t site;
};

struct ct_thread_record {
    struct ct_record header;
    uint32_t tid;
    uint32_t thread_count; /* more than 1 once later threads have taken over the buffer */
    uint64_t start_ticks;
    uint64_t end_ticks;     /* 0 while it runs */
    uint64_t earlier_ticks; /* how long the buffer's earlier threads lived */
    char name[CT_THREAD_NAME_SIZE];
    uint64_t unrecorded_events;
    uint64_t newest_segment;  /* its offset, for the writing process alone */
    uint64_t trailing_events; /* of the unrecorded ones, those after the last that was recorded */
    uint64_t slow_events;     /* that the recorder's fast path could not take */
    uint64_t pace_sum;        /* see tracers/recorder/cost.c */
    uint64_t pace_count;
};

struct ct_anchor_record {
    struct ct_record header;
    struct ct_anchor anchor;
};

struct ct_site_arg {
    uint32_t type;
    uint32_t size;
};

enum ct_site_flag {
    CT_SITE_HAS_RESULT = 1,
    CT_SITE_IS_PROVIDED = 2,
};

/*
 * Then come a struct ct_site_arg for each argument and for the result, if there is one; then the
 * domain, name, file and function; then a name and a type name for each ct_site_arg; then, if the
 * record goes on, the enumerators of each.
 */
struct ct_site_record {
    struct ct_record header;
    uint32_t line;
    uint16_t kind;
    uint8_t arg_count;
    uint8_t flags;
};

/* What is known of calls besides their times. */
enum ct_counted {
    CT_COUNTED_ERRORS = 1,
    CT_COUNTED_BYTES = 2,
    CT_COUNTED_READS = 4, /* of a group: the bytes come from its first file, or go to its last */
    CT_COUNTED_WRITES = 8,
};

/* Times are in ticks. Sites without duration use count and last_end alone. */
struct ct_totals_record {
    struct ct_record header;
    uint64_t begun;
    uint64_t count;
    uint64_t total;
    uint64_t self;
    uint64_t min;
    uint64_t max;
    uint64_t last_end;
    uint64_t open_since; /* the start of the oldest open call, while begun exceeds count */
    uint64_t nested;     /* the part of the total in calls inside another of the same site */
    uint64_t left;       /* calls that began, and will not end */
    uint64_t counted;    /* enum ct_counted */
    uint64_t errors;
    uint64_t bytes;
    uint64_t
        inner_cost; /* of the calls inside, which is in the total; not counted for nested ones */
    uint64_t callee_cost;   /* the part of that which is in the self time */
    uint64_t last_duration; /* plus 1, of the one call that is in no bucket yet; or 0 */
};

/*
 * With time_every, this follows each totals record. That then counts the timed calls alone and has
 * no total or self time; its costs are for all the calls that those stand for, with their own.
 */
struct ct_thinning_record {
    struct ct_record header;
    uint64_t untimed;           /* calls that began */
    uint64_t timed_for_callers; /* among those */
    uint64_t price;             /* the cost of one of those */
    struct ct_weighted_sum total;
    struct ct_weighted_sum callees; /* the part of that which is not self time */
};

/* Row 0 counts durations of 0 to 15 ticks; row r those from 2^(r+3) up to 2^(r+4), in 16 steps. */
enum {
    CT_BUCKET_BITS = 4,
    CT_BUCKETS_PER_ROW = 1 << CT_BUCKET_BITS,
    CT_BUCKET_ROWS = 64 - CT_BUCKET_BITS + 1,
};

struct ct_buckets_record {
    struct ct_record header;
    uint64_t row;
    uint64_t counts[CT_BUCKETS_PER_ROW];
};

/* The buffer of the chunk with the query, which is no thread's. */
#define CT_NO_BUFFER UINT32_MAX

enum {
    CT_MAX_KEYS = 4,
    CT_MAX_KEY_PARTS = CT_MAX_KEYS + 2, /* with the files of a copy */
    CT_SUM_BUCKETS = 66,
};

/* What the user has asked for: the condition, the list of keys, and the summand. Each ends in a
 * zero. */
struct ct_query_record {
    struct ct_record header;
    uint32_t has_files;
    uint32_t max_groups;
    char texts[];
};

/* Its value is the two parts together. The second takes what the first cannot hold. */
struct ct_sum {
    uint64_t count;
    int64_t whole;
    double real;
};

/* A buffer's calls of one site that share a key. One without parts has all the keys that found no
 * room. */
struct ct_group_record {
    struct ct_record header;
    uint32_t id; /* counts the buffer's groups from 0 */
    uint8_t part_count;
    uint8_t file_count; /* of the parts, the first that name files */
    uint16_t counted;
    uint64_t count;
    uint64_t total;
    uint64_t self;
    uint64_t min;
    uint64_t max;
    uint64_t errors;
    uint64_t bytes;
    struct ct_sum sum;
    uint64_t first_row; /* for the writing process alone */
    char key[];         /* each part ends in a zero */
};

/* The record's site is a group. One with a single call has none of these. */
struct ct_group_buckets_record {
    struct ct_record header;
    uint64_t row;
    uint64_t next; /* for the writing process alone */
    uint64_t counts[CT_BUCKETS_PER_ROW];
};

/* A buffer's summands at one site, or the values of a counter. */
struct ct_sum_record {
    struct ct_record header;
    struct ct_sum sum;
    double min;
    double max;
    double last;
    uint64_t last_ticks;
    uint64_t counts[CT_SUM_BUCKETS]; /* below 0, below 1, and then below each power of two */
};

static inline unsigned ct_sum_bucket(double value)
{
    if (value < 1)
        return value < 0 ? 0 : 1;
    return CT_SUM_BUCKETS - 1 - (value < 0x1p63 ? __builtin_clzll((uint64_t)value) : 0);
}

enum ct_node_kind {
    CT_NODE_SITE = 1,  /* the record's site is a site */
    CT_NODE_FRAME,     /* it is a module */
    CT_NODE_CUT,       /* stands for the outer frames that a stack lacks */
    CT_NODE_LOGICAL,   /* it is a line, and the address leads to a name */
    CT_NODE_ELSEWHERE, /* stands for waiting whose stack is unknown */
};

/* In a sampled thread's buffer the values are the node's own samples; else its calls that ended. */
struct ct_node_record {
    struct ct_record header;
    uint32_t id;     /* counts the buffer's nodes from 1 */
    uint32_t parent; /* or 0 */
    uint32_t kind;
    uint32_t function_offset; /* from the start of the function to the address */
    uint64_t address;         /* as in the module's file */
    uint64_t count;
    uint64_t time;       /* of samples in ns; of calls in ticks, less the calls inside them */
    uint64_t waiting_ns; /* the part of the time in which the thread did not run */
};

/* The record's site is the module's id. */
struct ct_module_record {
    struct ct_record header;
    uint64_t ticks; /* when it was first on a stack, and then its bias */
    uint64_t bias;
    uint64_t file_size;
    uint64_t modified_ns;
    uint64_t build_id_size;
    uint8_t build_id[CT_MAX_BUILD_ID];
    char path[];
};

/* A node of a sampled thread's buffer, or node 0. */
struct ct_origin {
    uint32_t buffer_id;
    uint32_t node;
};

/* The record's site is the metric's id. Each buffer that has values of it declares it. */
struct ct_metric_record {
    struct ct_record header;
    uint64_t combine; /* enum calltap_combine */
    char name[CT_METRIC_TEXT_SIZE];
    char unit[CT_METRIC_TEXT_SIZE];
};

/* A metric over a buffer's calls of one site, or over those of one node of its tree. */
struct ct_value_record {
    struct ct_record header;
    uint32_t metric;
    uint32_t node; /* or 0 */
    uint64_t count;
    int64_t value;
};

static inline uint64_t ct_round_up(uint64_t size, uint64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

_Static_assert(offsetof(struct ct_trace_header, checksum) == CT_VERSION_1_HEADER_SIZE &&
                   sizeof(struct ct_trace_header) == 8192,
               "the layout is fixed");

#endif
