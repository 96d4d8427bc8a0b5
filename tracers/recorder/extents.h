/* Where the extents of a trace lie: the parts in which its file grows and is mapped. */
#ifndef CT_EXTENTS_H
#define CT_EXTENTS_H

#include "format/layout.h"

enum {
    CT_FIRST_EXTENT_BITS = 16,   /* 64 KiB, the largest page size */
    CT_LARGEST_EXTENT_BITS = 26, /* each doubles the file until they are 64 MiB */
    CT_DOUBLING_EXTENTS = CT_LARGEST_EXTENT_BITS - CT_FIRST_EXTENT_BITS + 1,
    CT_EXTENTS = CT_DOUBLING_EXTENTS + (CT_MAX_TRACE_SIZE >> CT_LARGEST_EXTENT_BITS),
};

static inline uint64_t ct_extent_start(unsigned extent)
{
    if (extent >= CT_DOUBLING_EXTENTS)
        return (uint64_t)(extent - CT_DOUBLING_EXTENTS + 1) << CT_LARGEST_EXTENT_BITS;
    return extent == 0 ? 0 : UINT64_C(1) << (CT_FIRST_EXTENT_BITS + extent - 1);
}

static inline unsigned ct_extent_at(uint64_t offset)
{
    if (offset >> CT_LARGEST_EXTENT_BITS != 0)
        return CT_DOUBLING_EXTENTS - 1 + (offset >> CT_LARGEST_EXTENT_BITS);
    return offset >> CT_FIRST_EXTENT_BITS == 0
               ? 0
               : 64 - __builtin_clzll(offset) - CT_FIRST_EXTENT_BITS;
}

/* A chunk lies within one extent. Readers step over the zeros that this may leave before it. */
static inline uint64_t ct_place_chunk(uint64_t offset, uint32_t size)
{
    while (ct_extent_at(offset) != ct_extent_at(offset + size - 1))
        offset = ct_extent_start(ct_extent_at(offset) + 1);
    return offset;
}

#endif
