/* A tracer that records into a store. The profiler and the time trace are each built on one. */
#ifndef CT_RECORDER_H
#define CT_RECORDER_H

#include "tracers/recorder/query.h"
#include "tracers/recorder/ring.h"
#include "tracers/recorder/rotation.h"

#include <calltap/tracer.h>

#include <limits.h>

struct ct_buffer_pool;
struct ct_files;

enum {
    CT_MAX_EARLIER_STORES = 1024,
};

/* How the trace is made, for its header. Texts may be NULL, and must outlive the recorder's use. */
struct ct_recording {
    const char *filter;
    const char *stacks; /* in the mode tree: a filter */
    const char *wrappers;
    struct ct_sampling sampling;
    uint64_t event_periods[CT_SAMPLE_EVENTS];
    bool has_native_frames;
    bool needs_open_calls; /* so that none may have a pass */
    uint32_t time_every;
    uint32_t pace; /* at which the costs were measured; 0 if they were not */
    struct ct_cost costs[CT_COST_CLASSES];
    struct ct_query query;
};

struct ct_recorder {
    struct ct_store *store; /* NULL in a forked child that could not create its trace */
    uint64_t serial;        /* not 0, and new for each recorder and each of its stores */
    uint64_t start_ticks;   /* calls that began before this may be an earlier store's */
    uint64_t slow_ticks;    /* a call that takes longer goes to on_slow_call */
    void (*on_slow_call)(struct ct_recorder *recorder);
    const struct ct_site_query **queries; /* by site id; NULL for most, and until one has any */
    struct ct_files *files;               /* for --io, or NULL */
    double ns_per_tick;

    uint64_t first_ticks; /* those before this are not even an earlier piece's */
    unsigned modes;
    struct ct_recording recording;
    struct ct_ring_limits limits;
    uint64_t max_size;
    uint64_t session; /* of the command that makes its files, or 0 */
    bool watches_truncation;
    bool is_in_forked_child;

    calltap_tracer *tracer;
    struct ct_buffer_pool *pool;
    struct calltap_stats baseline;
    uint32_t selected_sites;
    uint64_t matched_terms;
    atomic_bool is_finished;
    atomic_uint keepers; /* other tracers that write into its store */
    void (*release)(void *recorder);

    /* Pieces, and stores that were truncated, to which threads may still write. Some are NULL. */
    atomic_uint earlier_count;
    _Atomic(struct ct_store *) earlier_stores[CT_MAX_EARLIER_STORES];
    char stem[PATH_MAX]; /* or empty */
    atomic_uint finders; /* threads that have read the store's address, and do not hold it yet */
    struct ct_rotation rotation;
};

/*
 * Make the recorder's tracer, which is still disabled and has no store. Its user data is
 * @recorder, whose rotation has its settings. @selector must call ct_recorder_select(), and
 * @in_child ct_recorder_forget().
 */
int ct_recorder_init(struct ct_recorder *recorder, const char *name, unsigned modes,
                     uint64_t log_size, uint64_t max_size, calltap_selector *selector,
                     void (*in_child)(void *buffer, void *recorder));

/* Give it a store: see ct_store_create(). */
int ct_recorder_open(struct ct_recorder *recorder, const char *stem);

/* For rotation: give it a further one with these @flags, and then make threads move over. */
int ct_recorder_open_store(struct ct_recorder *recorder, uint32_t flags);
void ct_recorder_renew_serial(struct ct_recorder *recorder);

/* Its store, which stays mapped until ct_store_release(); or NULL. */
struct ct_store *ct_recorder_hold_store(struct ct_recorder *recorder);

calltap_selector ct_recorder_select;
calltap_callback ct_recorder_note_left;

/* At the end of @call, whose slot has its start: record its begin. False if that cannot be. */
bool ct_recorder_begin_late(calltap_call *call, struct ct_recorder *recorder, unsigned work);

/* Record an end for which the fast path has failed, after reading @ticks if that is not 0. */
void ct_recorder_end_slowly(calltap_call *call, struct ct_recorder *recorder, unsigned work,
                            uint64_t ticks);

/* For a recorder that is to keep metrics. */
calltap_metric_hook ct_recorder_note_value;

/* For the selector: note in the header that @site is recorded. */
void ct_recorder_note_selected(struct ct_recorder *recorder, const calltap_site *site);

/* Its store or an earlier one, if that has @address; else NULL. */
struct ct_store *ct_recorder_store_at(struct ct_recorder *recorder, const void *address);

/* The calling thread's buffers may be about to close. */
void ct_recorder_forget_recent(void);

/* In the child of fork(): let go of the parent's store. */
void ct_recorder_forget(struct ct_recorder *recorder, void *buffer);

/* Bring @header, the recorder's or a copy, up to now. */
void ct_recorder_stamp(const struct ct_recorder *recorder, struct ct_trace_header *header);

/* A child of fork() began with its parent's command, and may have given itself a title since. */
void ct_recorder_read_title(const struct ct_recorder *recorder, struct ct_trace_header *header);

/* Mark the trace complete. Calls that are open may still add their ends. */
void ct_recorder_complete(struct ct_recorder *recorder);

/* After that, see ct_store_seal(). */
void ct_recorder_seal(struct ct_recorder *recorder, bool has_writers);

/* After that, for a command's: leave nothing in the process but memory, which open calls may use.
 */
void ct_recorder_leave(struct ct_recorder *recorder);

/* For another tracer that writes into its store, until that has drained. */
void ct_recorder_keep(struct ct_recorder *recorder);
void ct_recorder_let_go(void *recorder);

/* Once all have drained, run @release, which must call ct_recorder_close(). */
void ct_recorder_retire(struct ct_recorder *recorder, void (*release)(void *recorder));
void ct_recorder_close(struct ct_recorder *recorder);

/* The next buffer's thread record from *@offset on, which starts as 0, or NULL. */
const struct ct_thread_record *ct_recorder_next_buffer(const struct ct_recorder *recorder,
                                                       uint64_t *offset, uint32_t *buffer_id);

#endif
