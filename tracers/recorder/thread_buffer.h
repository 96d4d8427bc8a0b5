/* A buffer: all that one thread records into a trace. It is a recorder's thread state. */
#ifndef CT_THREAD_BUFFER_H
#define CT_THREAD_BUFFER_H

#include "tracers/recorder/call_tree.h"
#include "tracers/recorder/recorder.h"
#include "tracers/recorder/records.h"
#include "tracers/recorder/thinning.h"
#include "tracers/recorder/values.h"

enum {
    CT_KEPT_ROWS = 56,        /* of a histogram, which reach to some years */
    CT_CALLS_PER_PACE = 2048, /* of one site; with events, it is timed for each segment instead */
};

#define CT_LONGEST_TICKS ((UINT64_C(1) << (CT_KEPT_ROWS + CT_BUCKET_BITS - 1)) - 1)

/* Where one site's records are. */
struct ct_site_counts {
    _Alignas(512) struct ct_totals_record *totals; /* in accum mode */
    bool is_ready;
    bool has_plain_values;
    ct_cost_sums cost;          /* of one call */
    ct_cost_sums cost_at_begin; /* the buffer's, when the outermost open call began */
    struct ct_sum_record *sum;
    uint64_t *rows[CT_KEPT_ROWS];
};

struct ct_thread_buffer {
    struct ct_site_counts *sites; /* by site id */
    size_t site_capacity;

    /*
     * The self time of all calls that ended here, so its growth during a call is that call's time
     * in others. Buffers start it far apart, which gives away a call that began on another.
     */
    uint64_t self_sum;
    uint64_t first_self_sum; /* as this thread found it */
    uint64_t last_self;      /* of the call that ended last */
    ct_cost_sums cost_sums;
    uint32_t pace; /* the latest, or 0 */

    struct ct_ring ring;
    struct ct_records records;
    struct ct_thread_record *thread; /* NULL until the buffer is open */
    uint64_t next_anchor_ticks;
    uint64_t last_ticks;        /* unless the clock is the counter */
    struct ct_call_tree *calls; /* in the mode tree */
    struct ct_values values;
    struct ct_groups groups;
    struct ct_thinning thinning;
    struct ct_key *keys; /* CT_WAITING_KEYS of them, which stay with the thread; or NULL */
};

/* Open @buffer, which may be NULL, if need be, and ready it for @call. NULL counts a loss. */
CT_COLD struct ct_site_counts *ct_buffer_prepare(struct ct_recorder *recorder,
                                                 struct ct_thread_buffer *buffer,
                                                 const calltap_call *call);

CT_COLD void ct_buffer_note_pace(const struct ct_recorder *recorder,
                                 struct ct_thread_buffer *buffer);

/* For a call that cannot be recorded at all. @cause is an errno. */
void ct_buffer_count_unrecorded(struct ct_store *store, const calltap_call *call, int cause);

/* The counts of a histogram row that @counts does not have yet, or NULL. */
CT_COLD uint64_t *ct_buffer_add_row(struct ct_recorder *recorder, struct ct_thread_buffer *buffer,
                                    struct ct_site_counts *counts, unsigned row);

/* Make room for an event of @call in the buffer's ring. False counts it as lost. */
CT_COLD bool ct_buffer_make_room(struct ct_recorder *recorder, struct ct_thread_buffer *buffer,
                                 const calltap_call *call, size_t words, uint64_t ticks);

/* Put any event. @began_at is not 0 for an end that must say when its call began. */
void ct_buffer_put_any(struct ct_recorder *recorder, struct ct_thread_buffer *buffer,
                       calltap_call *call, unsigned type, uint64_t ticks, uint64_t began_at);

/* Put the event that says that @call seems to have been left. */
void ct_buffer_put_left(struct ct_recorder *recorder, struct ct_thread_buffer *buffer,
                        calltap_call *call, uint64_t began_at);

/* Keep a value of @call, whose event is the last that the buffer has had. */
void ct_buffer_put_value(struct ct_recorder *recorder, struct ct_thread_buffer *buffer,
                         const calltap_call *call, const struct calltap_metric *metric,
                         int64_t value);

/* The thread state's release hook. */
void ct_buffer_close(void *state, void *recorder);

/* Free the buffer's private memory, and leave the trace alone. */
void ct_buffer_forget(struct ct_thread_buffer *buffer);

/* Buffers of threads that have ended, which new threads take over once the trace is half full. */
struct ct_buffer_pool *ct_buffer_pool_create(void);
bool ct_buffer_pool_put(struct ct_buffer_pool *pool, const struct ct_thread_buffer *buffer,
                        bool is_needed_now);
bool ct_buffer_pool_take(struct ct_buffer_pool *pool, struct ct_thread_buffer *buffer);
void ct_buffer_pool_destroy(struct ct_buffer_pool *pool);

#endif
