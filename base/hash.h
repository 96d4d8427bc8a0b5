/* Hashing for tables and identities. */
#ifndef CT_HASH_H
#define CT_HASH_H

#include <stdint.h>
#include <string.h>

#define CT_HASH_START UINT64_C(0xcbf29ce484222325)

/* FNV-1a. Traces hold its values, in the marks of cut names. */
static inline uint64_t ct_hash(uint64_t hash, const void *bytes, size_t size)
{
    const uint64_t prime = 0x100000001b3;

    for (size_t i = 0; i < size; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): bytes of words */
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * prime;
    return hash;
}

/* Folded, since tables use the low bits. */
static inline uint64_t ct_hash_text(uint64_t seed, const char *text)
{
    uint64_t hash = ct_hash(seed ^ CT_HASH_START, text, strlen(text));

    return hash ^ (hash >> 32);
}

/* Fibonacci hashing. Use the high bits. */
static inline uint64_t ct_hash_word(uint64_t word)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

    return word * golden_ratio;
}

/* For a word that may itself be a hash. The seed keeps it apart from a program's own mixing. */
static inline uint64_t ct_hash_thoroughly(uint64_t word)
{
    word = ct_hash_word(word ^ CT_HASH_START);
    word = ct_hash_word(word ^ word >> 29);
    word = ct_hash_word(word ^ word >> 32);
    return word ^ word >> 31;
}

#endif
