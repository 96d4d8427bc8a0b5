/*
 * Buffers whose records are kept by stack, for the heap and for locks. One thread has a buffer at a
 * time, and only that thread may use it. They take no lock and no memory from malloc().
 */
#ifndef CT_STACK_BUFFER_H
#define CT_STACK_BUFFER_H

#include "format/stacks.h"
#include "tracers/recorder/path.h"

#include <stdatomic.h>

/* What a record is kept under. */
struct ct_record_key {
    uint64_t words[2];
};

/* A tracer may put it at the start of a larger struct. */
struct ct_stack_buffer {
    struct ct_stack_buffer *next;
    atomic_bool is_taken;
    bool has_been_full;
    struct ct_records records;
    struct ct_tree tree;
    struct ct_keyed_record {
        struct ct_record_key key;
        void *record;
    } * table; /* open addressing, at most half full */
    uint32_t table_size;
    uint32_t record_count;
    uint64_t next_anchor_ticks;
    struct ct_path path;
};

/* Those of one tracer and one trace. */
struct ct_stack_buffers {
    struct ct_store *store; /* or NULL */
    size_t buffer_size;
    _Atomic(struct ct_stack_buffer *) first;
};

/* One that was given back, or else a new one whose tracer's part is zero. NULL for lack of room. */
struct ct_stack_buffer *ct_stack_buffer_take(struct ct_stack_buffers *buffers);
void ct_stack_buffer_give_back(struct ct_stack_buffer *buffer);

/* The calling thread's stack, or node 0 for lack of room. */
struct ct_origin ct_stack_buffer_walk(struct ct_stack_buffer *buffer);

/* The same for the stack that its path has been given. */
struct ct_origin ct_stack_buffer_add_path(struct ct_stack_buffer *buffer);

/* NULL if there is none. */
void *ct_stack_buffer_find(const struct ct_stack_buffer *buffer, struct ct_record_key key);

/* Append a copy of @record, whose header has its kind and size. NULL for lack of room. */
void *ct_stack_buffer_append(struct ct_stack_buffer *buffer, const struct ct_record *record);

/* The same, and keep it under @key. */
void *ct_stack_buffer_add(struct ct_stack_buffer *buffer, struct ct_record_key key,
                          const struct ct_record *record);

/* Keep one of its records, or NULL, under a further key, if there is room. */
void ct_stack_buffer_keep(struct ct_stack_buffer *buffer, struct ct_record_key key, void *record);

/* Free their private memory, and leave the trace alone. */
void ct_stack_buffers_forget(struct ct_stack_buffers *buffers, bool is_after_fork);

static inline uint64_t ct_origin_word(struct ct_origin origin)
{
    return (uint64_t)origin.buffer_id << 32 | origin.node;
}

static inline struct ct_origin ct_origin_of_word(uint64_t word)
{
    return (struct ct_origin){word >> 32, (uint32_t)word};
}

#endif
