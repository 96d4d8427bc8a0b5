/*
 * Buffers whose records are kept by stack.
 *
 * Each has a tree that spells out the stacks, and a private hash table that finds the record for a
 * key. Records change in place, so the trace is up to date whenever the process dies. A thread that
 * ends gives its buffer back with all that is in it, so memory follows the threads that live at one
 * time and the distinct stacks. The list of buffers only grows, and so needs no lock.
 */
#include "tracers/recorder/stack_buffer.h"

#include "base/compiler.h"
#include "tracers/recorder/clock.h"
#include "tracers/recorder/system.h"

enum {
    FIRST_TABLE_SIZE = 128,
};

static struct ct_stack_buffer *new_buffer(struct ct_stack_buffers *buffers)
{
    struct ct_stack_buffer *buffer = ct_pages_map(buffers->buffer_size);
    const struct ct_record first = {CT_RECORD_STACKS, .size = sizeof(struct ct_stacks_record)};

    if (buffer == NULL)
        return NULL;
    buffer->is_taken = true;
    buffer->records =
        (struct ct_records){buffers->store, ct_store_new_buffer(buffers->store), NULL};
    if (ct_stack_buffer_append(buffer, &first) == NULL) {
        ct_pages_unmap(buffer, buffers->buffer_size);
        return NULL;
    }
    buffer->next = buffers->first;
    while (!atomic_compare_exchange_weak(&buffers->first, &buffer->next, buffer))
        ;
    return buffer;
}

struct ct_stack_buffer *ct_stack_buffer_take(struct ct_stack_buffers *buffers)
{
    for (struct ct_stack_buffer *buffer = buffers->first; buffer != NULL; buffer = buffer->next) {
        if (!ct_load_relaxed(buffer->is_taken) && !atomic_exchange(&buffer->is_taken, true))
            return buffer;
    }
    if (buffers->store == NULL || !ct_store_admits(buffers->store, CT_SHARE_EVENTS))
        return NULL;
    return new_buffer(buffers);
}

/* The next thread has another stack, which must not be compared with this one's trail. */
void ct_stack_buffer_give_back(struct ct_stack_buffer *buffer)
{
    buffer->path.stack.checkable = 0;
    atomic_store(&buffer->is_taken, false);
}

struct ct_origin ct_stack_buffer_add_path(struct ct_stack_buffer *buffer)
{
    struct ct_node_record *node = NULL;

    ct_path_locate(&buffer->path, &buffer->records);
    if (ct_unlikely(!ct_path_add_frames(&buffer->path, &buffer->tree, &buffer->records, &node)) &&
        !buffer->has_been_full) {
        buffer->has_been_full = true;
        calltap_notice("some stacks are unknown, since there was no room for them; see --max-size");
    }
    return (struct ct_origin){buffer->records.buffer_id, node != NULL ? node->id : 0};
}

struct ct_origin ct_stack_buffer_walk(struct ct_stack_buffer *buffer)
{
    ct_unwind_here(&buffer->path.stack);
    return ct_stack_buffer_add_path(buffer);
}

static struct ct_keyed_record *place_of(const struct ct_stack_buffer *buffer,
                                        struct ct_record_key key)
{
    for (uint64_t hash = ct_hash_word(ct_hash_word(key.words[0]) + key.words[1]) >> 32;; hash++) {
        struct ct_keyed_record *place = &buffer->table[hash & (buffer->table_size - 1)];

        if (place->record == NULL ||
            (place->key.words[0] == key.words[0] && place->key.words[1] == key.words[1]))
            return place;
    }
}

void *ct_stack_buffer_find(const struct ct_stack_buffer *buffer, struct ct_record_key key)
{
    return buffer->table == NULL ? NULL : place_of(buffer, key)->record;
}

static void *append(struct ct_records *records, const struct ct_record *record)
{
    struct ct_record *copy = ct_records_reserve(records, record->kind, record->site, record->size);

    if (copy == NULL)
        return NULL;
    memcpy(copy + 1, record + 1, record->size - sizeof *record);
    ct_records_commit(records, copy);
    return copy;
}

/* A killed process leaves no end anchor. Each of these doubles the span that times the clock. */
static void anchor_if_due(struct ct_stack_buffer *buffer)
{
    if (ct_clock_ticks() < buffer->next_anchor_ticks)
        return;

    struct ct_anchor_record record = {{CT_RECORD_ANCHOR, .size = sizeof record}, ct_clock_anchor()};

    append(&buffer->records, &record.header);
    buffer->next_anchor_ticks =
        2 * record.anchor.ticks - ct_store_header(buffer->records.store)->start.ticks;
}

void *ct_stack_buffer_append(struct ct_stack_buffer *buffer, const struct ct_record *record)
{
    void *copy = append(&buffer->records, record);

    if (copy != NULL)
        anchor_if_due(buffer);
    return copy;
}

static bool grow(struct ct_stack_buffer *buffer)
{
    struct ct_keyed_record *old = buffer->table;
    uint32_t old_size = buffer->table_size;
    uint32_t size = old == NULL ? FIRST_TABLE_SIZE : 2 * old_size;
    struct ct_keyed_record *table = ct_pages_map(size * sizeof *table);

    if (table == NULL)
        return false;
    buffer->table = table;
    buffer->table_size = size;
    for (uint32_t i = 0; old != NULL && i < old_size; i++) {
        if (old[i].record != NULL)
            *place_of(buffer, old[i].key) = old[i];
    }
    ct_pages_unmap(old, old_size * sizeof *old);
    return true;
}

static bool has_place(struct ct_stack_buffer *buffer)
{
    return buffer->record_count < buffer->table_size / 2 || grow(buffer);
}

void ct_stack_buffer_keep(struct ct_stack_buffer *buffer, struct ct_record_key key, void *record)
{
    if (record == NULL || !has_place(buffer))
        return;
    *place_of(buffer, key) = (struct ct_keyed_record){key, record};
    buffer->record_count++;
}

CT_COLD void *ct_stack_buffer_add(struct ct_stack_buffer *buffer, struct ct_record_key key,
                                  const struct ct_record *record)
{
    void *copy = has_place(buffer) ? ct_stack_buffer_append(buffer, record) : NULL;

    ct_stack_buffer_keep(buffer, key, copy);
    return copy;
}

/* A fork may have caught a buffer's thread between a table's address and its size. */
void ct_stack_buffers_forget(struct ct_stack_buffers *buffers, bool is_after_fork)
{
    struct ct_stack_buffer *next = atomic_exchange(&buffers->first, NULL);

    for (struct ct_stack_buffer *buffer; (buffer = next) != NULL;) {
        next = buffer->next;
        if (!is_after_fork || !buffer->is_taken) {
            ct_tree_forget(&buffer->tree);
            ct_pages_unmap(buffer->table, buffer->table_size * sizeof *buffer->table);
        }
        ct_pages_unmap(buffer, buffers->buffer_size);
    }
    buffers->store = NULL;
}
