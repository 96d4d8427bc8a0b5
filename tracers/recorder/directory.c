/*
 * A directory: a hash table that is read with no lock, and written with one.
 *
 * Entries are never removed, and an entry has its value before it has its key. A table that
 * is outgrown stays mapped, since a thread may be reading it; all those together are smaller than
 * the newest. Such a thread can only miss a key that is being added, and then asks again under the
 * lock.
 */
#include "tracers/recorder/directory.h"

#include "base/pages.h"

enum {
    FIRST_TABLE_BITS = 9,
};

static size_t bytes_for(unsigned bits)
{
    return sizeof(struct ct_directory_table) + (sizeof(struct ct_directory_entry) << bits);
}

/* Return whether the key is new. */
static bool put(struct ct_directory_table *table, uintptr_t key, void *value)
{
    bool is_there;
    struct ct_directory_entry *entry = ct_directory_entry_of(table, key, &is_there);

    atomic_store_explicit(&entry->value, value, memory_order_release);
    atomic_store_explicit(&entry->key, key, memory_order_release);
    return !is_there;
}

bool ct_directory_make_room(struct ct_directory *directory)
{
    struct ct_directory_table *old = directory->table;

    if (old != NULL && directory->count < (size_t)1 << (old->bits - 1))
        return true;

    unsigned bits = old != NULL ? old->bits + 1 : FIRST_TABLE_BITS;
    struct ct_directory_table *table = ct_pages_map(bytes_for(bits));

    if (table == NULL)
        return false;
    table->older = old;
    table->bits = bits;
    for (size_t i = 0; old != NULL && i < (size_t)1 << old->bits; i++) {
        if (old->entries[i].key != 0)
            put(table, old->entries[i].key, old->entries[i].value);
    }
    directory->table = table;
    return true;
}

void ct_directory_put(struct ct_directory *directory, uintptr_t key, void *value)
{
    directory->count += put(directory->table, key, value);
}

void ct_directory_forget(struct ct_directory *directory)
{
    struct ct_directory_table *older = atomic_exchange(&directory->table, NULL);

    for (struct ct_directory_table *table; (table = older) != NULL;) {
        older = table->older;
        ct_pages_unmap(table, bytes_for(table->bits));
    }
    directory->count = 0;
    ct_short_unlock(&directory->lock);
}
