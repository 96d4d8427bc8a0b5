/* The layout of a trace, shared by writers and readers. docs/trace-format.md describes it. */
#ifndef CT_LAYOUT_H
#define CT_LAYOUT_H

#include <stdint.h>

#define CT_TRACE_MAGIC "\211CTAP\r\n\032"
#define CT_TRACE_SUFFIX ".calltap"
#define CT_CHUNK_MAGIC 0x6b6e6863u

enum {
    CT_TRACE_VERSION = 1,
    CT_CHUNK_ALIGNMENT = 256,
    CT_MAX_CHUNK_SIZE = 1 << 20,
    CT_MAX_TEXT = 1024, /* a longer name is cut, and ends in a hash of the whole */
    CT_THREAD_NAME_SIZE = 16,
};

enum ct_mode {
    CT_MODE_ACCUM = 1,
};

enum ct_trace_flag {
    CT_TRACE_COMPLETE = 1,
};

/* One moment on all three clocks. */
struct ct_anchor {
    uint64_t ticks;
    uint64_t monotonic_ns;
    uint64_t realtime_ns;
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
    uint64_t unrecorded_events; /* no room */
    uint64_t lost_calls;
    uint64_t suppressed_calls;
    uint64_t abandoned_calls;
    uint64_t lost_sites;
    uint64_t reserved[15];
    char host[128];
    char program[128];
    char command[1536]; /* a zero after each argument, as far as they fit */
};

enum ct_chunk_kind {
    CT_CHUNK_RECORDS = 1,
};

struct ct_chunk {
    uint32_t magic; /* written last */
    uint32_t kind;
    uint32_t size; /* with this header; a multiple of CT_CHUNK_ALIGNMENT */
    uint32_t lane;
    uint64_t used; /* with this header; written after what it covers */
};

enum ct_record_kind {
    CT_RECORD_THREAD = 1,
    CT_RECORD_ANCHOR,
    CT_RECORD_SITE,
    CT_RECORD_TOTALS,
    CT_RECORD_BUCKETS,
};

struct ct_record {
    uint16_t kind;
    uint16_t size; /* with this header; a multiple of 8 */
    uint32_t site;
};

struct ct_thread_record {
    struct ct_record header;
    uint32_t tid;
    uint32_t thread_count; /* more than 1 once later threads have taken over the lane */
    uint64_t start_ticks;
    uint64_t end_ticks;     /* 0 while it runs */
    uint64_t earlier_ticks; /* how long the lane's earlier threads lived */
    char name[CT_THREAD_NAME_SIZE];
};

struct ct_anchor_record {
    struct ct_record header;
    struct ct_anchor anchor;
};

struct ct_site_arg {
    uint32_t type;
    uint32_t size;
};

/*
 * Then come a struct ct_site_arg for each argument and for the result, if there is one; then the
 * domain, name, file and function; then a name and a type name for each ct_site_arg.
 */
struct ct_site_record {
    struct ct_record header;
    uint32_t line;
    uint16_t kind;
    uint8_t arg_count;
    uint8_t has_result;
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

_Static_assert(sizeof(struct ct_trace_header) == 2048, "the layout is fixed");

#endif
