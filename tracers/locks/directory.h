/* The lock that is at each address. Any thread may use it. It starts as zeros. */
#ifndef CT_LOCK_DIRECTORY_H
#define CT_LOCK_DIRECTORY_H

#include "base/hash.h"
#include "base/short_lock.h"
#include "format/stacks.h"

struct ct_lock_table {
    struct ct_lock_table *older;
    unsigned bits;
    struct ct_lock_entry {
        _Atomic uintptr_t address; /* 0 in a free place */
        _Atomic(struct ct_lock_record *) record;
    } entries[];
};

struct ct_lock_directory {
    _Atomic(struct ct_lock_table *) table;
    _Alignas(64) struct ct_short_lock lock;
    uint32_t count;
};

/* That of @address, or the free place for it. */
static inline struct ct_lock_entry *ct_lock_entry_of(struct ct_lock_table *table, uintptr_t address,
                                                     bool *is_there)
{
    for (size_t place = ct_hash_word(address) >> (64 - table->bits);; place++) {
        struct ct_lock_entry *entry = &table->entries[place & (((size_t)1 << table->bits) - 1)];
        uintptr_t found = atomic_load_explicit(&entry->address, memory_order_acquire);

        *is_there = found != 0;
        if (ct_likely(found == address) || found == 0)
            return entry;
    }
}

/* It takes no lock. NULL may be out of date unless the caller holds the directory's. */
static inline struct ct_lock_record *ct_lock_directory_find(struct ct_lock_directory *directory,
                                                            uintptr_t address)
{
    struct ct_lock_table *table = atomic_load_explicit(&directory->table, memory_order_acquire);
    bool is_there = false;
    struct ct_lock_entry *entry =
        table != NULL ? ct_lock_entry_of(table, address, &is_there) : NULL;

    return is_there ? atomic_load_explicit(&entry->record, memory_order_acquire) : NULL;
}

/* Both with the directory's lock held. After the first has succeeded, the second cannot fail. */
bool ct_lock_directory_make_room(struct ct_lock_directory *directory);
void ct_lock_directory_put(struct ct_lock_directory *directory, uintptr_t address,
                           struct ct_lock_record *record);

/* Make it empty. Other threads may have been using it when this process was forked. */
void ct_lock_directory_forget(struct ct_lock_directory *directory);

#endif
