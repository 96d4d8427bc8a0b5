/*
 * The directory of locks: a hash table that is read with no lock, and written with one.
 *
 * Entries are never removed, and an entry has its record before it has its address. A table that
 * is outgrown stays mapped, since a thread may be reading it; all those together are smaller than
 * the newest. Such a thread can only miss a lock that is being made, and then asks again under the
 * lock.
 */
#include "tracers/locks/directory.h"

#include "base/pages.h"

enum {
    FIRST_TABLE_BITS = 9,
};

static size_t bytes_for(unsigned bits)
{
    return sizeof(struct ct_lock_table) + (sizeof(struct ct_lock_entry) << bits);
}

/* Return whether the address is new. */
static bool put(struct ct_lock_table *table, uintptr_t address, struct ct_lock_record *record)
{
    bool is_there;
    struct ct_lock_entry *entry = ct_lock_entry_of(table, address, &is_there);

    atomic_store_explicit(&entry->record, record, memory_order_release);
    atomic_store_explicit(&entry->address, address, memory_order_release);
    return !is_there;
}

bool ct_lock_directory_make_room(struct ct_lock_directory *directory)
{
    struct ct_lock_table *old = directory->table;

    if (old != NULL && directory->count < (size_t)1 << (old->bits - 1))
        return true;

    unsigned bits = old != NULL ? old->bits + 1 : FIRST_TABLE_BITS;
    struct ct_lock_table *table = ct_pages_map(bytes_for(bits));

    if (table == NULL)
        return false;
    table->older = old;
    table->bits = bits;
    for (size_t i = 0; old != NULL && i < (size_t)1 << old->bits; i++) {
        if (old->entries[i].address != 0)
            put(table, old->entries[i].address, old->entries[i].record);
    }
    directory->table = table;
    return true;
}

void ct_lock_directory_put(struct ct_lock_directory *directory, uintptr_t address,
                           struct ct_lock_record *record)
{
    directory->count += put(directory->table, address, record);
}

void ct_lock_directory_forget(struct ct_lock_directory *directory)
{
    struct ct_lock_table *older = atomic_exchange(&directory->table, NULL);

    for (struct ct_lock_table *table; (table = older) != NULL;) {
        older = table->older;
        ct_pages_unmap(table, bytes_for(table->bits));
    }
    directory->count = 0;
    ct_short_unlock(&directory->lock);
}
