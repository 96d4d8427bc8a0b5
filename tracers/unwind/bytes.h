/* Reading the numbers of DWARF's call frame information. Each function moves its cursor on. */
#ifndef CT_BYTES_H
#define CT_BYTES_H

#include <stdint.h>
#include <string.h>

typedef const uint8_t *ct_cursor;

/* Both machines are little-endian. */
static inline uint64_t ct_take_unsigned(ct_cursor *at, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, *at, size);
    *at += size;
    return value;
}

static inline int64_t ct_extend_sign(uint64_t value, size_t bits)
{
    return bits >= 64 ? (int64_t)value : (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline uint64_t ct_take_uleb(ct_cursor *at)
{
    uint64_t value = 0;

    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;

        value |= (uint64_t)(byte & 0x7f) << shift % 64;
        if (byte < 0x80)
            return value;
    }
}

static inline int64_t ct_take_sleb(ct_cursor *at)
{
    ct_cursor start = *at;
    uint64_t value = ct_take_uleb(at);

    return ct_extend_sign(value, 7 * (*at - start));
}

#endif
