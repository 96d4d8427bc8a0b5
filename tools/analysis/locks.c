/* The locks of one or more processes, and their groups. */
#include "tools/analysis/locks.h"

#include "tools/analysis/hang.h"

#include <string.h>

enum {
    MOST_FIELDS = 4, /* a variable with more locks is taken for an array, and is one group */
};

static void free_lock(void *data)
{
    struct lock *lock = data;

    g_clear_pointer(&lock->rows, g_array_unref);
    g_free(lock);
}

static void free_group(void *data)
{
    struct lock_group *group = data;

    g_clear_pointer(&group->rows, g_array_unref);
    g_free(group);
}

struct locks *locks_new(void)
{
    struct locks *locks = g_new(struct locks, 1);

    *locks = (struct locks){
        .all = g_ptr_array_new_with_free_func(free_lock),
        .selected = g_ptr_array_new(),
        .groups = g_ptr_array_new_with_free_func(free_group),
        .rows = stack_rows_new(),
        .hangs = g_ptr_array_new_with_free_func(hang_free),
    };
    return locks;
}

void locks_free(struct locks *locks)
{
    g_ptr_array_unref(locks->hangs);
    g_array_unref(locks->rows);
    g_ptr_array_unref(locks->groups);
    g_ptr_array_unref(locks->selected);
    g_ptr_array_unref(locks->all);
    g_free(locks);
}

void lock_counts_add(struct lock_counts *sum, const struct lock_counts *part)
{
    sum->merged_locks += part->merged_locks;
    sum->merged_acquisitions += part->merged_acquisitions;
    sum->merged_hold_ns += part->merged_hold_ns;
    sum->lost_acquisitions += part->lost_acquisitions;
    sum->lost_waits += part->lost_waits;
    sum->untimed_holds += part->untimed_holds;
    sum->idle_count += part->idle_count;
    sum->idle_ns += part->idle_ns;
}

static struct lock *lock_new(const struct process *process, const struct recorded_lock *recorded)
{
    struct lock *lock = g_new(struct lock, 1);

    *lock = (struct lock){
        .process = process,
        .kind = recorded->kind,
        .address = recorded->address,
        .name = {.module = "", .is_initialised = recorded->is_initialised},
        .values.of =
            {[METRIC_ACQUISITIONS] = recorded->acquisitions, [METRIC_HOLD] = recorded->hold_ns},
        .longest_wait_ns = recorded->longest_wait_ns,
        .failed_tries = recorded->failed_tries,
        .timeouts = recorded->timeouts,
    };
    return lock;
}

static void find_name(struct lock_name *name, const struct recorded_lock *recorded,
                      const struct stack *origin, struct naming *naming)
{
    if (recorded->module != NULL)
        name->symbol = naming_data(naming, recorded->module, recorded->module_address);
    if (recorded->module != NULL && name->symbol.name != NULL) {
        g_autofree char *module = g_path_get_basename(recorded->module->path);

        name->module = g_intern_string(module);
    } else if (origin->place->function->kind != FUNCTION_CUT) {
        name->place = origin->place;
    }
}

static void add_row(GArray **rows, const struct stack_row *row)
{
    if (*rows == NULL)
        *rows = stack_rows_new();
    g_array_append_vals(*rows, row, 1);
}

/* The filter sees a lock's symbol, and the frames of its origin, its waiters and its holders. */
static bool is_selected(const struct lock *lock, const struct stack *origin,
                        const struct stack_table *table)
{
    unsigned last_term = 0;

    if (lock->name.symbol.name != NULL)
        last_term = stack_table_match(table, lock->name.module, lock->name.symbol.name);
    last_term = MAX(last_term, origin->last_term);
    for (unsigned i = 0; lock->rows != NULL && i < lock->rows->len; i++)
        last_term = MAX(last_term, g_array_index(lock->rows, struct stack_row, i).stack->last_term);
    return stack_table_selects(table, last_term);
}

/* One that was only made tells nothing. */
static bool was_used(const struct lock *lock)
{
    return lock->values.of[METRIC_ACQUISITIONS] > 0 || lock->failed_tries > 0 || lock->rows != NULL;
}

void locks_add(struct locks *locks, const struct process *process,
               const struct recorded_locks *recorded, struct stack_table *table,
               struct naming *naming)
{
    const struct recorded_lock *given = (const struct recorded_lock *)recorded->locks->data;
    g_autofree struct lock **own = g_new(struct lock *, recorded->locks->len);

    for (unsigned i = 0; i < recorded->locks->len; i++) {
        own[i] = lock_new(process, &given[i]);
        g_ptr_array_add(locks->all, own[i]);
    }
    for (unsigned i = 0; i < recorded->parts->len; i++) {
        const struct recorded_part *part = &g_array_index(recorded->parts, struct recorded_part, i);

        stack_values_add(&own[part->lock]->values, &part->values);
        add_row(&own[part->lock]->rows,
                &(struct stack_row){lock_stack_find(table, part->context), part->values, 0});
    }
    for (unsigned i = 0; i < recorded->locks->len; i++) {
        const struct stack *origin = lock_stack_find(table, given[i].context);
        const double *values = own[i]->values.of;

        find_name(&own[i]->name, &given[i], origin, naming);
        own[i]->unblamed_ns = floor(fdim(values[METRIC_WAIT], values[METRIC_BLAME]));
        if (was_used(own[i]) && is_selected(own[i], origin, table)) {
            g_ptr_array_add(locks->selected, own[i]);
            stack_values_add(&locks->totals, &own[i]->values);
        }
    }
    lock_counts_add(&locks->counts, &recorded->counts);
    if (recorded->open_waits->len > 0)
        g_ptr_array_add(locks->hangs, hang_find(process, recorded, own, table));
}

static int compare_groups(const struct lock_group *left, const struct lock_group *right,
                          enum lock_order order)
{
    if (order == LOCKS_BY_NAME) {
        g_autofree char *left_name = lock_group_name(left);
        g_autofree char *right_name = lock_group_name(right);

        return strverscmp(left_name, right_name);
    }
    if (order == LOCKS_BY_LONGEST_WAIT && left->longest_wait_ns != right->longest_wait_ns)
        return left->longest_wait_ns > right->longest_wait_ns ? -1 : 1;
    return stack_values_compare(&left->values, &right->values,
                                order == LOCKS_BY_ACQUISITIONS ? METRIC_ACQUISITIONS : METRIC_WAIT);
}

static int compare_group_places(const void *left, const void *right, void *order)
{
    return compare_groups(*(struct lock_group *const *)left, *(struct lock_group *const *)right,
                          GPOINTER_TO_UINT(order));
}

static struct lock_group group_of_one(const struct lock *lock)
{
    return (struct lock_group){.worst = lock,
                               .count = 1,
                               .values = lock->values,
                               .longest_wait_ns = lock->longest_wait_ns};
}

static int compare_lock_places(const void *left_place, const void *right_place, void *order)
{
    const struct lock_group left = group_of_one(*(struct lock *const *)left_place);
    const struct lock_group right = group_of_one(*(struct lock *const *)right_place);

    return compare_groups(&left, &right, GPOINTER_TO_UINT(order));
}

/* Its texts are interned, so their addresses tell them apart. */
static char *origin_key(const struct lock *lock, bool with_offset)
{
    const struct lock_name *name = &lock->name;

    if (name->symbol.name == NULL)
        return g_strdup_printf("%d %p %d", lock->kind, (const void *)name->place,
                               name->place != NULL && name->is_initialised);
    return g_strdup_printf("%d %p %p %" G_GUINT64_FORMAT, lock->kind, name->module,
                           name->symbol.name, with_offset ? name->symbol.offset : UINT64_MAX);
}

/* By the key of each variable, at how many offsets it has locks. */
static GHashTable *count_offsets(const GPtrArray *all)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (unsigned i = 0; i < all->len; i++) {
        const struct lock *lock = all->pdata[i];

        if (lock->name.symbol.name == NULL || !g_hash_table_add(seen, origin_key(lock, true)))
            continue;

        char *variable = origin_key(lock, false);
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, variable));

        g_hash_table_insert(counts, variable, GUINT_TO_POINTER(count + 1));
    }
    return counts;
}

static void join(struct lock_group *group, const struct lock *lock, const struct stack *no_holder)
{
    if (group->worst == NULL ||
        stack_values_compare(&lock->values, &group->worst->values, METRIC_WAIT) < 0)
        group->worst = lock;
    group->count++;
    group->longest_wait_ns = fmax(group->longest_wait_ns, lock->longest_wait_ns);
    stack_values_add(&group->values, &lock->values);
    for (unsigned i = 0; lock->rows != NULL && i < lock->rows->len; i++)
        add_row(&group->rows, &g_array_index(lock->rows, struct stack_row, i));
    if (lock->unblamed_ns > 0)
        add_row(&group->rows,
                &(struct stack_row){no_holder, .values.of[METRIC_BLAME] = lock->unblamed_ns});
}

static void find_groups(struct locks *locks, const struct stack *no_holder)
{
    g_autoptr(GHashTable) offsets = count_offsets(locks->all);
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (unsigned i = 0; i < locks->selected->len; i++) {
        const struct lock *lock = locks->selected->pdata[i];
        g_autofree char *variable = origin_key(lock, false);
        bool is_in_array = GPOINTER_TO_UINT(g_hash_table_lookup(offsets, variable)) > MOST_FIELDS;
        g_autofree char *key = origin_key(lock, !is_in_array);
        struct lock_group *group = g_hash_table_lookup(groups, key);

        if (group == NULL) {
            group = g_new0(struct lock_group, 1);
            group->has_many_offsets = is_in_array;
            g_hash_table_insert(groups, g_steal_pointer(&key), group);
            g_ptr_array_add(locks->groups, group);
        }
        join(group, lock, no_holder);
    }
}

void locks_finish(struct locks *locks, enum lock_order order, struct stack_table *table)
{
    g_ptr_array_sort_with_data(locks->selected, compare_lock_places, GUINT_TO_POINTER(order));
    find_groups(locks, stack_table_placeholder(table, "[no known holder]"));
    g_ptr_array_sort_with_data(locks->groups, compare_group_places, GUINT_TO_POINTER(order));
    for (unsigned i = 0; i < locks->groups->len; i++) {
        const GArray *rows = ((const struct lock_group *)locks->groups->pdata[i])->rows;

        if (rows != NULL)
            g_array_append_vals(locks->rows, rows->data, rows->len);
    }
}
