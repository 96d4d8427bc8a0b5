/* A value for each key other than 0, which all threads share. It starts as zeros. */
#ifndef CT_DIRECTORY_H
#define CT_DIRECTORY_H

#include "base/compiler.h"
#include "base/hash.h"
#include "base/short_lock.h"

struct ct_directory_table {
    struct ct_directory_table *older;
    unsigned bits;
    struct ct_directory_entry {
        _Atomic uintptr_t key; /* 0 in a free place */
        _Atomic(void *) value;
    } entries[];
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): writers keep off the readers' line. */
struct ct_directory {
    _Atomic(struct ct_directory_table *) table;
    _Alignas(64) struct ct_short_lock lock;
    uint32_t count;
};

/* That of @key, or the free place for it. */
CT_ALWAYS_INLINE struct ct_directory_entry *ct_directory_entry_of(struct ct_directory_table *table,
                                                                  uintptr_t key, bool *is_there)
{
    for (size_t place = ct_hash_word(key) >> (64 - table->bits);; place++) {
        struct ct_directory_entry *entry =
            &table->entries[place & (((size_t)1 << table->bits) - 1)];
        uintptr_t found = atomic_load_explicit(&entry->key, memory_order_acquire);

        *is_there = found != 0;
        if (ct_likely(found == key) || found == 0)
            return entry;
    }
}

/* It takes no lock. NULL may be out of date unless the caller holds the directory's. */
CT_ALWAYS_INLINE void *ct_directory_find(struct ct_directory *directory, uintptr_t key)
{
    struct ct_directory_table *table =
        atomic_load_explicit(&directory->table, memory_order_acquire);
    bool is_there = false;
    struct ct_directory_entry *entry =
        table != NULL ? ct_directory_entry_of(table, key, &is_there) : NULL;

    return is_there ? atomic_load_explicit(&entry->value, memory_order_acquire) : NULL;
}

/* Both with the directory's lock held. After the first has succeeded, the second cannot fail. */
bool ct_directory_make_room(struct ct_directory *directory);
void ct_directory_put(struct ct_directory *directory, uintptr_t key, void *value);

/* Make it empty. Other threads may have been using it when this process was forked. */
void ct_directory_forget(struct ct_directory *directory);

#endif
