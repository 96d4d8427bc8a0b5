/*
 * Writes traces of a heap and locks that no tracer made, to standard output. Usage: forged_stacks
 *   large COUNT   so many stacks, locks and threads, which all wait in one cycle
 *   counts        every count of what was left out, and names that are no plain text
 *   random SEED   records whose fields are small numbers or extremes
 * They have no checksums, so a reader has only the records themselves to go by.
 */
#include "format/stacks.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HOSTILE "\033[2J<img src=x>;\"\n"
#define ADD(type, kind, site, ...) \
    add(&(struct type){{kind, sizeof(struct type), site}, __VA_ARGS__}.header)

enum {
    CHUNK_SIZE = 4096,
    MOST_BYTES = 1 << 28,
    DURATION_NS = 1000000000,
    BRANCHES = 4,
    BLOCK_BYTES = 100,
    RANDOM_BUFFERS = 3,
    RANDOM_RECORDS = 80,
    RANDOM_NODES = 6,
};

static struct ct_trace_header *header;
static struct ct_chunk *chunk;

static void start_chunk(uint32_t buffer_id)
{
    if (header->size + CHUNK_SIZE > MOST_BYTES)
        errx(1, "too many records");
    chunk = (struct ct_chunk *)((char *)header + header->size);
    *chunk = (struct ct_chunk){CT_CHUNK_MAGIC, CT_CHUNK_RECORDS, CHUNK_SIZE, buffer_id,
                               header->size,   sizeof *chunk,    0};
    header->size += CHUNK_SIZE;
}

static void add(const struct ct_record *record)
{
    if (chunk->used + record->size > CHUNK_SIZE)
        start_chunk(chunk->buffer_id);
    memcpy((char *)chunk + chunk->used, record, record->size);
    chunk->used += record->size;
}

static void start_buffer(uint32_t id)
{
    start_chunk(id);
    add(&(struct ct_record){CT_RECORD_STACKS, sizeof(struct ct_stacks_record), 0});
}

static void add_module(const char *path)
{
    union {
        struct ct_module_record record;
        char bytes[sizeof(struct ct_module_record) + 64];
    } module = {.record.header = {CT_RECORD_MODULE, sizeof module, 1}};

    memcpy(module.bytes + sizeof module.record, path, strlen(path) + 1);
    add(&module.record.header);
}

static void add_node(uint32_t id, uint32_t parent)
{
    ADD(ct_node_record, CT_RECORD_NODE, 1, .id = id, .parent = parent, .kind = CT_NODE_FRAME,
        .address = id);
}

/* Thread @id holds the lock @id, which was made at the node @id, and waits for the lock @next. */
static void add_link(uint32_t id, uint32_t next, const char *name)
{
    struct ct_origin stack = {0, id};
    struct ct_locker_record locker = {{CT_RECORD_LOCKER, sizeof locker, 0},
                                      .tid = id,
                                      .waiting_for = next,
                                      .waiting_since = 2,
                                      .waiting_stack = stack};

    memcpy(locker.name, name, strnlen(name, sizeof locker.name));
    add_node(id, id / BRANCHES);
    ADD(ct_heap_stack_record, CT_RECORD_HEAP_STACK, 0, stack, .allocations = 1,
        .allocated_bytes = BLOCK_BYTES, .samples = 1, .live_blocks = 1, .live_bytes = BLOCK_BYTES);
    ADD(ct_lock_record, CT_RECORD_LOCK, CT_NO_MODULE, id, CT_LOCK_MUTEX, .address = id,
        .stack = stack, .acquisitions = 1, .held_since = 1, .holder = id);
    ADD(ct_wait_record, CT_RECORD_WAIT, id, stack, .role = CT_WAIT_HOLDER, .ticks = id);
    add(&locker.header);
}

static void forge_large(uint32_t count)
{
    start_buffer(0);
    add_module("/nowhere/large");
    ADD(ct_heap_record, CT_RECORD_HEAP, 0, .peak_number = 1);
    for (uint32_t id = 1; id <= count; id++)
        add_link(id, id % count + 1, "link");
}

static void forge_counts(void)
{
    start_buffer(0);
    add_module("/nowhere/" HOSTILE);
    ADD(ct_heap_record, CT_RECORD_HEAP, 0, .peak_number = 1);
    ADD(ct_heap_counts_record, CT_RECORD_HEAP_COUNTS, 0, 11, 12, 13, 14);
    ADD(ct_locks_record, CT_RECORD_LOCKS, 0, 21, 22, 23, 24, 25, 26);
    ADD(ct_heap_stack_record, CT_RECORD_HEAP_STACK, 0, .allocations = 1, .allocated_bytes = 1);
    add_link(1, 1, HOSTILE);
}

static uint64_t random_field(void)
{
    static const uint64_t extremes[] = {UINT64_MAX, INT64_MAX, UINT64_C(1) << 63, UINT32_MAX};
    uint64_t low = random() % RANDOM_NODES;

    switch (random() % 8) {
    case 0:
        return extremes[random() % 4];
    case 1:
    case 2:
    case 3:
        return (uint64_t)(random() % RANDOM_NODES) << 32 | low;
    default:
        return low;
    }
}

static void add_random_record(void)
{
    static const uint16_t sizes[] = {
        sizeof(struct ct_heap_record),       sizeof(struct ct_heap_counts_record),
        sizeof(struct ct_heap_stack_record), sizeof(struct ct_heap_size_record),
        sizeof(struct ct_locks_record),      sizeof(struct ct_lock_record),
        sizeof(struct ct_wait_record),       sizeof(struct ct_locker_record),
    };
    union {
        struct ct_record header;
        uint64_t words[sizeof(struct ct_locker_record) / sizeof(uint64_t)];
    } record;
    unsigned kind = random() % (sizeof sizes / sizeof *sizes);

    for (size_t i = 0; i < sizeof record.words / sizeof *record.words; i++)
        record.words[i] = random_field();
    record.header = (struct ct_record){CT_RECORD_HEAP + kind, sizes[kind], random_field()};
    if (random() % RANDOM_RECORDS == 0)
        record.header.size -= sizeof(uint64_t);
    add(&record.header);
}

static void forge_random(unsigned seed)
{
    srandom(seed);
    for (uint32_t buffer = 0; buffer < RANDOM_BUFFERS; buffer++) {
        start_buffer(buffer);
        add_module("/nowhere/random");
        for (uint32_t id = 1; id < RANDOM_NODES; id++)
            add_node(id, random() % id);
        for (int i = 0; i < RANDOM_RECORDS / RANDOM_BUFFERS; i++)
            add_random_record();
    }
}

int main(int argc, char **argv)
{
    unsigned number = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;

    header = calloc(1, MOST_BYTES);
    if (argc < 2 || header == NULL)
        errx(1, "usage: forged_stacks large COUNT | counts | random SEED");
    *header = (struct ct_trace_header){
        .version = CT_TRACE_VERSION,
        .header_size = sizeof *header,
        .size = sizeof *header,
        .flags = CT_TRACE_COMPLETE,
        .pid = 1,
        .rank = -1,
        .end = {DURATION_NS, DURATION_NS, DURATION_NS},
        .program = "forged",
        .command = "forged",
    };
    memcpy(header->magic, CT_TRACE_MAGIC, sizeof header->magic);
    if (strcmp(argv[1], "large") == 0)
        forge_large(number);
    else if (strcmp(argv[1], "counts") == 0)
        forge_counts();
    else
        forge_random(number);
    return fwrite(header, header->size, 1, stdout) != 1;
}
