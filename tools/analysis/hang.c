/*
 * Who waits for whom at the end of one trace.
 *
 * A deadlock is a cycle in the graph whose nodes are locks, and whose edges are threads that hold
 * one lock and wait for another with no timeout. One depth-first search finds the cycles. It
 * follows each edge once and takes a cycle's locks out of the graph, so it is linear, and a lock is
 * in at most one cycle that is reported. A thread that waits on a condition is an edge too, since
 * it needs its mutex to return; outside a cycle it is only idle.
 */
#include "tools/analysis/hang.h"

/* A running process is not read at one moment. Waits this old were all open when it was opened. */
#define SETTLED_NS 5e7

enum visit {
    UNVISITED,
    ON_PATH,
    VISITED,
};

struct node {
    enum visit visit;
    unsigned next_holder;
    bool is_awaited;
    bool has_writer; /* that holds it, or waits for it with no timeout */
};

struct search {
    struct hang *hang;
    struct node *nodes; /* by the index of their lock */
    GPtrArray *path;    /* the wait by which each lock was reached */
};

static void free_thread(void *data)
{
    struct hung_thread *thread = data;

    g_ptr_array_unref(thread->holds);
    g_free(thread->wait);
    g_free(thread);
}

void hang_free(void *data)
{
    struct hang *hang = data;

    g_ptr_array_unref(hang->threads);
    g_ptr_array_unref(hang->cycles);
    g_hash_table_unref(hang->threads_by_tid);
    g_hash_table_unref(hang->holders_by_lock);
    g_free(hang);
}

static struct hung_thread *thread_of(struct hang *hang, uint32_t tid, bool has_ended)
{
    struct hung_thread *thread = g_hash_table_lookup(hang->threads_by_tid, GUINT_TO_POINTER(tid));

    if (thread == NULL) {
        thread = g_new(struct hung_thread, 1);
        *thread = (struct hung_thread){
            .tid = tid, .has_ended = has_ended, .holds = g_ptr_array_new_with_free_func(g_free)};
        g_hash_table_insert(hang->threads_by_tid, GUINT_TO_POINTER(tid), thread);
    }
    return thread;
}

/* A thread that holds a lock is among the lockers for as long as it lives. */
static struct lock_use *use_new(struct hang *hang, const struct open_use *open,
                                struct lock *const *locks)
{
    const struct lock_use use = {
        .lock = locks[open->lock],
        .open = *open,
        .thread = thread_of(hang, open->tid, true),
    };

    return g_memdup2(&use, sizeof use);
}

static void add_hold(struct search *search, struct lock_use *hold)
{
    GPtrArray *holders = g_hash_table_lookup(search->hang->holders_by_lock, hold->lock);

    if (holders == NULL) {
        holders = g_ptr_array_new();
        g_hash_table_insert(search->hang->holders_by_lock, (void *)hold->lock, holders);
    }
    g_ptr_array_add(holders, hold);
    g_ptr_array_add(hold->thread->holds, hold);
    search->nodes[hold->open.lock].has_writer |= !hold->open.is_reading;
}

static void add_holds(struct search *search, const GArray *holds, struct lock *const *locks,
                      bool are_awaited)
{
    for (unsigned i = 0; i < holds->len; i++) {
        const struct open_use *open = &g_array_index(holds, struct open_use, i);

        if (search->nodes[open->lock].is_awaited == are_awaited)
            add_hold(search, use_new(search->hang, open, locks));
    }
}

/* Return the waits, one for each thread. */
static GPtrArray *add_waits(struct search *search, const GArray *open_waits,
                            struct lock *const *locks, struct stack_table *table)
{
    GPtrArray *waits = g_ptr_array_new();

    for (unsigned i = 0; i < open_waits->len; i++) {
        const struct open_use *open = &g_array_index(open_waits, struct open_use, i);

        if (thread_of(search->hang, open->tid, false)->wait != NULL)
            continue;

        struct lock_use *wait = use_new(search->hang, open, locks);

        wait->stack = lock_stack_find(table, open->context);
        wait->thread->wait = wait;
        search->nodes[open->lock].is_awaited |= !open->is_idle;
        search->nodes[open->lock].has_writer |= !open->is_reading && !open->has_timeout;
        g_ptr_array_add(waits, wait);
    }
    return waits;
}

/* Whether only its lock's holders can end @wait. Readers hold up a reader only behind a writer. */
static bool is_stuck(const struct search *search, const struct lock_use *wait)
{
    if (wait == NULL || wait->open.has_timeout || wait->holders == NULL)
        return false;
    if (search->hang->process->ending == ENDING_RUNNING && wait->open.ns < SETTLED_NS)
        return false;
    return !wait->open.is_reading || search->nodes[wait->open.lock].has_writer;
}

static const struct lock_use *pop(struct search *search)
{
    const struct lock_use *wait = g_ptr_array_remove_index(search->path, search->path->len - 1);

    search->nodes[wait->open.lock].visit = VISITED;
    return wait;
}

/* @closing waits for a lock on the path. */
static void take_cycle(struct search *search, const struct lock_use *closing)
{
    const struct lock_use **path = (const struct lock_use **)search->path->pdata;
    GPtrArray *cycle = g_ptr_array_new();
    unsigned first = search->path->len - 1;

    while (path[first]->lock != closing->lock)
        first--;
    path[first] = closing;
    for (unsigned i = first; i < search->path->len; i++) {
        path[i]->thread->is_in_cycle = true;
        g_ptr_array_add(cycle, path[i]->thread);
    }
    while (search->path->len > first)
        pop(search);
    g_ptr_array_add(search->hang->cycles, cycle);
    search->hang->is_endless = true;
}

static void follow(struct search *search, const struct lock_use *wait)
{
    if (!is_stuck(search, wait))
        return;

    struct node *node = &search->nodes[wait->open.lock];

    if (node->visit == ON_PATH) {
        take_cycle(search, wait);
    } else if (node->visit == UNVISITED) {
        node->visit = ON_PATH;
        g_ptr_array_add(search->path, (void *)wait);
    }
}

static void search_from(struct search *search, const struct lock_use *start)
{
    follow(search, start);
    while (search->path->len > 0) {
        const struct lock_use *wait = search->path->pdata[search->path->len - 1];
        struct node *node = &search->nodes[wait->open.lock];

        if (node->next_holder == wait->holders->len) {
            pop(search);
            continue;
        }

        const struct lock_use *hold = wait->holders->pdata[node->next_holder++];

        follow(search, hold->thread->wait);
    }
}

static void list_thread(void *data, void *hang)
{
    struct hung_thread *thread = data;

    if (!thread->is_listed)
        g_ptr_array_add(((struct hang *)hang)->threads, thread);
    thread->is_listed = true;
}

static void list_threads(const struct search *search, const GArray *holds, const GPtrArray *waits)
{
    struct hang *hang = search->hang;

    for (unsigned i = 0; i < hang->cycles->len; i++)
        g_ptr_array_foreach(hang->cycles->pdata[i], list_thread, hang);
    for (unsigned i = 0; i < holds->len; i++) {
        const struct open_use *hold = &g_array_index(holds, struct open_use, i);
        struct hung_thread *holder = thread_of(hang, hold->tid, false);

        if (!search->nodes[hold->lock].is_awaited)
            continue;
        list_thread(holder, hang);
        hang->is_endless |= holder->has_ended;
        hang->lacks_holders |= holder->is_unseen;
    }
    for (unsigned i = 0; i < waits->len; i++) {
        const struct lock_use *wait = waits->pdata[i];

        if (!wait->open.is_idle) {
            list_thread(wait->thread, hang);
            hang->lacks_holders |= wait->holders == NULL;
        } else if (!wait->thread->is_in_cycle) {
            g_clear_pointer(&wait->thread->wait, g_free);
        }
    }
}

static struct hang *hang_new(const struct process *process, const GArray *lockers)
{
    struct hang *hang = g_new(struct hang, 1);

    *hang = (struct hang){
        .process = process,
        .threads = g_ptr_array_new(),
        .cycles = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .threads_by_tid = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .holders_by_lock =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
    };
    for (unsigned i = 0; i < lockers->len; i++) {
        const struct recorded_locker *locker = &g_array_index(lockers, struct recorded_locker, i);
        struct hung_thread *thread = thread_of(hang, locker->tid, false);

        g_strlcpy(thread->name, locker->name, sizeof locker->name);
        thread->is_unseen = locker->is_unseen;
    }
    return hang;
}

struct hang *hang_find(const struct process *process, const struct recorded_locks *recorded,
                       struct lock *const *locks, struct stack_table *table)
{
    g_autofree struct node *nodes = g_new0(struct node, recorded->locks->len);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    struct search search = {hang_new(process, recorded->lockers), nodes, path};
    g_autoptr(GPtrArray) waits = add_waits(&search, recorded->open_waits, locks, table);

    add_holds(&search, recorded->open_holds, locks, true);
    add_holds(&search, recorded->open_holds, locks, false);
    for (unsigned i = 0; i < waits->len; i++) {
        struct lock_use *wait = waits->pdata[i];

        wait->holders = g_hash_table_lookup(search.hang->holders_by_lock, wait->lock);
    }
    for (unsigned i = 0; i < waits->len; i++)
        search_from(&search, waits->pdata[i]);
    list_threads(&search, recorded->open_holds, waits);
    return search.hang;
}
