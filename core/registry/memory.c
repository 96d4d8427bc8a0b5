/*
 * A size-class allocator on top of mapped pages.
 *
 * Each block starts with its size. Small ones are cut from slabs and, once freed, wait on the list
 * of their size for ever; large ones are pages of their own. The registry lock protects all of it,
 * and fork() takes that lock, so a child never finds a list half changed. A freed block is the next
 * to be given out, so a use after free shows as wrong data and not as a fault: sanitizer builds
 * therefore use malloc().
 */
#include "core/registry/memory.h"

#include <stdlib.h>
#include <string.h>

char *ct_pack(char **cursor, const char *text)
{
    char *copy = *cursor;

    *cursor = stpcpy(copy, text) + 1;
    return copy;
}

#ifdef CT_SYSTEM_MALLOC

/* For sanitizers, which must see each free to report a later use. */
void *ct_alloc(size_t size)
{
    return calloc(1, size);
}

void ct_free(void *memory)
{
    free(memory);
}

#else

enum {
    GRANULE = 32,
    LARGEST_POOLED = 2048,
    SLAB_SIZE = 1024 * 1024, /* large, so that what is allocated together lies together */
};

struct block {
    size_t size; /* with this header */
    struct block *next_free;
};

static struct block *free_blocks[LARGEST_POOLED / GRANULE + 1];
static char *slab;
static size_t slab_left;

/*
 * A program's LeakSanitizer does not search mapped pages unless it is told to. It would then report
 * the state of each running plug-in, and the user data of each tracer, as leaked.
 */
void __lsan_register_root_region(const void *start, size_t size) __attribute__((weak));

static struct block *carve(size_t size)
{
    if (slab_left < size) {
        char *fresh = ct_pages_map(SLAB_SIZE);

        if (fresh == NULL)
            return NULL;
        if (__lsan_register_root_region != NULL)
            __lsan_register_root_region(fresh, SLAB_SIZE);
        slab = fresh;
        slab_left = SLAB_SIZE;
    }
    slab_left -= size;
    slab += size;
    return (struct block *)(slab - size);
}

static struct block *take_pooled(size_t size)
{
    struct block *block = free_blocks[size / GRANULE];

    if (block == NULL)
        return carve(size);
    free_blocks[size / GRANULE] = block->next_free;
    return memset(block, 0, size);
}

void *ct_alloc(size_t size)
{
    size_t total = (sizeof(struct block) + size + GRANULE - 1) / GRANULE * GRANULE;
    struct block *block = total > LARGEST_POOLED ? ct_pages_map(total) : take_pooled(total);

    if (block == NULL)
        return NULL;
    block->size = total;
    return block + 1;
}

void ct_free(void *memory)
{
    if (memory == NULL)
        return;

    struct block *block = (struct block *)memory - 1;

    if (block->size > LARGEST_POOLED) {
        ct_pages_unmap(block, block->size);
        return;
    }
    block->next_free = free_blocks[block->size / GRANULE];
    free_blocks[block->size / GRANULE] = block;
}

#endif
