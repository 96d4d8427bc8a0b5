/*
 * One buffer's groups and sums.
 *
 * A group is a record in the trace, so it survives a kill. The table that finds it is private, and
 * knows a key by 64 bits alone: a single number is its own hash, and other keys meet only by a
 * chance that is far below that of a fault in the hardware.
 */
#include "tracers/recorder/groups.h"

#include "tracers/recorder/system.h"

#include <math.h>
#include <string.h>

enum {
    FIRST_SIZE = 256,
};

static bool grow(struct ct_groups *groups)
{
    struct ct_groups old = *groups;
    uint32_t size = old.size == 0 ? FIRST_SIZE : 2 * old.size;
    struct ct_group_place *places = ct_pages_map(size * sizeof *places);

    if (places == NULL)
        return false;
    *groups = (struct ct_groups){places, size, old.count};
    for (uint32_t i = 0; i < old.size; i++) {
        if (old.places[i].record != NULL)
            *ct_groups_place(groups, old.places[i].site_id, old.places[i].hash) = old.places[i];
    }
    ct_groups_forget(&old);
    return true;
}

struct ct_group_place *ct_groups_add(struct ct_groups *groups, struct ct_records *records,
                                     uint32_t site_id, uint64_t hash, const char *const *texts,
                                     unsigned count)
{
    size_t size = sizeof(struct ct_group_record);

    for (unsigned i = 0; i < count; i++)
        size += strlen(texts[i]) + 1;

    /* The rest of the room is for totals, and for the groups of other keys. */
    if (count > 0 && !ct_store_admits(records->store, CT_SHARE_EVENTS))
        return NULL;

    struct ct_group_record *record =
        2 * groups->count < groups->size || grow(groups)
            ? ct_records_reserve(records, CT_RECORD_GROUP, site_id, size)
            : NULL;

    if (record == NULL)
        return NULL;

    char *end = record->key;

    for (unsigned i = 0; i < count; i++)
        end = stpcpy(end, texts[i]) + 1;
    record->id = groups->count++;
    record->part_count = count;
    record->min = UINT64_MAX;
    ct_records_commit(records, &record->header);
    site_id |= count == 0 ? CT_OTHERS : 0;

    struct ct_group_place *place = ct_groups_place(groups, site_id, hash);

    *place = (struct ct_group_place){.hash = hash, .site_id = site_id, .record = record};
    return place;
}

__attribute__((noinline)) struct ct_group_buckets_record *
ct_group_find_row(struct ct_records *records, struct ct_group_place *place, uint64_t row)
{
    struct ct_group_record *group = place->record;
    struct ct_group_buckets_record *found = (void *)(uintptr_t)group->first_row;

    while (found != NULL && found->row != row)
        found = (void *)(uintptr_t)found->next;
    if (found == NULL) {
        found = ct_records_reserve(records, CT_RECORD_GROUP_BUCKETS, group->id, sizeof *found);
        if (found == NULL)
            return NULL;
        found->row = row;
        found->next = group->first_row;
        ct_records_commit(records, &found->header);
        group->first_row = (uintptr_t)found;
    }
    place->rows[row % CT_NEAR_ROWS] = found;
    return found;
}

static void add_to(struct ct_sum *sum, enum ct_class class, uint64_t summand, double value)
{
    int64_t whole;

    if (class == CT_CLASS_REAL || (class == CT_CLASS_UNSIGNED && summand > INT64_MAX) ||
        __builtin_add_overflow(sum->whole, (int64_t)summand, &whole))
        sum->real += value;
    else
        sum->whole = whole;
    sum->count++;
}

void ct_sum_add(struct ct_sum_record *record, struct ct_group_record *group, enum ct_class class,
                uint64_t summand, uint64_t ticks)
{
    double value = class == CT_CLASS_SIGNED ? (double)(int64_t)summand : (double)summand;

    if (class == CT_CLASS_REAL)
        memcpy(&value, &summand, sizeof value);
    if (!isfinite(value))
        return;
    if (record->sum.count == 0 || value < record->min)
        record->min = value;
    if (record->sum.count == 0 || value > record->max)
        record->max = value;
    record->last = value;
    record->last_ticks = ticks;
    record->counts[ct_sum_bucket(value)]++;
    add_to(&record->sum, class, summand, value);
    if (group != NULL)
        add_to(&group->sum, class, summand, value);
}

void ct_groups_forget(struct ct_groups *groups)
{
    ct_pages_unmap(groups->places, groups->size * sizeof *groups->places);
}
