/* The records of locks. Waits and holds that are still open count up to the trace's end. */
#include "tools/read/native_stacks.h"

#include <string.h>

struct lock_reading {
    struct native *native;
    struct recorded_locks *result;
    GHashTable *records; /* of locks, by id */
    const struct ct_lock_record *first;
};

static double ns_of(const struct lock_reading *reading, uint64_t ticks)
{
    return (double)ticks * reading->native->ns_per_tick;
}

static double ns_since(const struct lock_reading *reading, uint64_t ticks)
{
    return fdim(reading->native->trace.process.duration_ns, native_time_ns(reading->native, ticks));
}

static struct recorded_lock *lock_at(const struct lock_reading *reading, unsigned index)
{
    return &g_array_index(reading->result->locks, struct recorded_lock, index);
}

static bool find_lock(const struct lock_reading *reading, uint64_t id, unsigned *index)
{
    const struct ct_lock_record *record =
        g_hash_table_lookup(reading->records, GSIZE_TO_POINTER(id));

    if (record == NULL)
        native_note_missing(reading->native);
    else
        *index = record - reading->first;
    return record != NULL;
}

static void add_open_hold(const struct lock_reading *reading, struct open_use hold, uint64_t since)
{
    hold.began_earlier = since == 0;
    hold.ns = ns_since(reading, since);
    lock_at(reading, hold.lock)->hold_ns += hold.ns;
    g_array_append_val(reading->result->open_holds, hold);
}

static void read_lock(struct lock_reading *reading, const struct ct_lock_record *record)
{
    struct native *native = reading->native;
    const struct recorded_lock lock = {
        .kind = record->kind,
        .is_initialised = record->flags & CT_LOCK_INITIALISED,
        .context = native_context_of(native, record->stack),
        .address = record->address,
        .module = g_hash_table_lookup(native->modules, GUINT_TO_POINTER(record->header.site)),
        .module_address = record->module_address,
        .acquisitions = (double)record->acquisitions + (double)record->read_acquisitions,
        .hold_ns = ns_of(reading, record->hold_ticks) + ns_of(reading, record->read_hold_ticks),
        .failed_tries = record->failed_tries,
    };
    const struct open_use hold = {.lock = reading->result->locks->len, .tid = record->holder};

    g_array_append_val(reading->result->locks, lock);
    g_hash_table_insert(reading->records, GSIZE_TO_POINTER(record->id), (void *)record);
    if (record->holder != 0 && !(record->flags & CT_LOCK_DESTROYED))
        add_open_hold(reading, hold, record->held_since);
}

static void add_waits(const struct lock_reading *reading, struct recorded_part part, double count,
                      double ns, double longest_ns)
{
    struct recorded_lock *lock = lock_at(reading, part.lock);

    part.values.of[METRIC_CONTENDED] = count;
    part.values.of[METRIC_WAIT] = ns;
    lock->longest_wait_ns = fmax(lock->longest_wait_ns, longest_ns);
    g_array_append_val(reading->result->parts, part);
}

static void read_wait(const struct lock_reading *reading, const struct ct_wait_record *record)
{
    struct recorded_part part = {.context = native_context_of(reading->native, record->stack)};

    if (!find_lock(reading, record->header.site, &part.lock))
        return;
    if (record->role == CT_WAIT_WAITER) {
        lock_at(reading, part.lock)->timeouts += record->timeouts;
        add_waits(reading, part, (double)record->count, ns_of(reading, record->ticks),
                  ns_of(reading, record->max_ticks));
    } else if (record->role == CT_WAIT_HOLDER) {
        part.values.of[METRIC_BLAME] = ns_of(reading, record->ticks);
        g_array_append_val(reading->result->parts, part);
    }
}

static void read_open_wait(const struct lock_reading *reading,
                           const struct ct_locker_record *record)
{
    struct open_use wait = {
        .tid = record->tid,
        .is_reading = record->flags & CT_LOCKER_READS,
        .has_timeout = record->flags & CT_LOCKER_HAS_TIMEOUT,
        .began_earlier = record->flags & CT_LOCKER_FOUND_WAITING,
        .context = native_context_of(reading->native, record->waiting_stack),
        .ns = ns_since(reading, record->waiting_since),
    };

    if (!find_lock(reading, record->waiting_for, &wait.lock))
        return;

    const struct ct_lock_record *lock = &reading->first[wait.lock];

    /* It was read, or killed, just as it got the lock, and would seem to wait for itself. */
    if (lock->holder == record->tid && lock->held_since > record->waiting_since)
        return;
    add_waits(reading, (struct recorded_part){.context = wait.context, .lock = wait.lock}, 1,
              wait.ns, wait.ns);
    g_array_append_val(reading->result->open_waits, wait);
}

static void read_open_idling(const struct lock_reading *reading,
                             const struct ct_locker_record *record)
{
    struct open_use wait = {
        .tid = record->tid,
        .is_idle = true,
        .context = native_context_of(reading->native, record->waiting_stack),
        .ns = ns_since(reading, record->idle_since),
    };

    reading->result->counts.idle_count++;
    reading->result->counts.idle_ns += wait.ns;
    if (record->idle_lock != 0 && find_lock(reading, record->idle_lock, &wait.lock) &&
        reading->first[wait.lock].holder != record->tid)
        g_array_append_val(reading->result->open_waits, wait);
}

static void read_locker(const struct lock_reading *reading, const struct ct_locker_record *record)
{
    struct lock_counts *counts = &reading->result->counts;
    struct recorded_locker locker = {.tid = record->tid,
                                     .is_unseen = record->flags & CT_LOCKER_UNSEEN};

    counts->idle_count += record->idle_count;
    counts->idle_ns += ns_of(reading, record->idle_ticks);
    if (record->tid == 0)
        return;
    memcpy(locker.name, record->name, sizeof record->name);
    g_array_append_val(reading->result->lockers, locker);
    if (record->waiting_for != 0)
        read_open_wait(reading, record);
    if (record->idle_since != 0)
        read_open_idling(reading, record);
    for (unsigned i = 0; i < CT_MAX_READ_HOLDS; i++) {
        const struct ct_read_hold *held = &record->read_holds[i];
        struct open_use hold = {.tid = record->tid, .is_reading = true};

        if (held->lock != 0 && find_lock(reading, held->lock, &hold.lock))
            add_open_hold(reading, hold, held->since);
    }
}

static struct lock_counts read_counts(const struct lock_reading *reading, const GArray *heads)
{
    if (heads->len == 0)
        return (struct lock_counts){0};

    const struct ct_locks_record *head = &g_array_index(heads, struct ct_locks_record, 0);

    return (struct lock_counts){
        .merged_locks = head->merged_locks,
        .merged_acquisitions = head->merged_acquisitions,
        .merged_hold_ns = ns_of(reading, head->merged_hold_ticks),
        .lost_acquisitions = head->lost_acquisitions,
        .lost_waits = head->lost_waits,
        .untimed_holds = head->untimed_holds,
    };
}

void native_read_locks(const struct stack_reading *stacks, struct recorded_locks *locks)
{
    const GArray *all = stacks->records[CT_RECORD_LOCK];
    const GArray *waits = stacks->records[CT_RECORD_WAIT];
    const GArray *lockers = stacks->records[CT_RECORD_LOCKER];
    g_autoptr(GHashTable) records = g_hash_table_new(NULL, NULL);
    struct lock_reading reading = {stacks->native, locks, records,
                                   (const struct ct_lock_record *)all->data};

    *locks = (struct recorded_locks){
        .counts = read_counts(&reading, stacks->records[CT_RECORD_LOCKS]),
        .locks = g_array_new(FALSE, FALSE, sizeof(struct recorded_lock)),
        .parts = g_array_new(FALSE, FALSE, sizeof(struct recorded_part)),
        .lockers = g_array_new(FALSE, FALSE, sizeof(struct recorded_locker)),
        .open_holds = g_array_new(FALSE, FALSE, sizeof(struct open_use)),
        .open_waits = g_array_new(FALSE, FALSE, sizeof(struct open_use)),
    };
    for (unsigned i = 0; i < all->len; i++)
        read_lock(&reading, &reading.first[i]);
    for (unsigned i = 0; i < waits->len; i++)
        read_wait(&reading, &g_array_index(waits, struct ct_wait_record, i));
    for (unsigned i = 0; i < lockers->len; i++)
        read_locker(&reading, &g_array_index(lockers, struct ct_locker_record, i));
}
