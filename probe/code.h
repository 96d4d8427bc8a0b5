/* What differs between processors in moving and writing code. */
#ifndef CT_PROBE_CODE_H
#define CT_PROBE_CODE_H

#include "format/plan.h"

#include <calltap/detail/code.h>

/* How far a long jump reaches, either way. */
#ifdef __x86_64__
#define CT_JUMP_REACH ((uintptr_t)INT32_MAX)
#else
#define CT_JUMP_REACH (((uintptr_t)1 << 27) - 4)
#endif

enum {
    CT_MAX_RELOCATED = 96,
    CT_MAX_STUB = 48,
};

/* Code that is being written at @bytes, and will run at @address. */
struct ct_code {
    uint8_t *bytes;
    uintptr_t address;
    size_t size;
};

/*
 * Append what the @length bytes of @displaced did at @from, and then a jump to what follows them.
 * That takes at most CT_MAX_RELOCATED bytes. Unless @moved_to is NULL, it gets each instruction's
 * new address, at the index of its old offset, which is less than a long jump.
 *
 * Return: NULL, or why it cannot be done.
 */
const char *ct_relocate(struct ct_code *code, const uint8_t *displaced, unsigned length,
                        uintptr_t from, uint64_t *moved_to);

/* Append a long or a short jump. False if it does not reach. */
bool ct_put_jump(struct ct_code *code, uintptr_t target);
bool ct_put_short_jump(struct ct_code *code, uintptr_t target);

/* What a stub reads as it runs. It lies near the stub, in memory that can be written. */
struct ct_stub_data {
    const struct ct_probe *probe;
    uintptr_t start;  /* of the stub */
    uintptr_t target; /* of an import: what its GOT entry would hold */
    uint8_t is_armed;
};

/*
 * Append a stub, which goes to the address in *@entry while @data is armed, and else on to the code
 * that is appended next. Return where it starts.
 */
uintptr_t ct_put_stub(struct ct_code *code, const struct ct_stub_data *data,
                      const uintptr_t *entry);

/* Append a jump to the address in @word, which is near. */
void ct_put_jump_through(struct ct_code *code, const uintptr_t *word);

/*
 * Change the @size writable bytes at @address, which threads may be running. None of them may stand
 * within those bytes but at the first. On x86-64, that must not be the last of its cache line,
 * unless the bytes that differ lie in one aligned word.
 */
void ct_rewrite_live(uintptr_t address, const uint8_t *bytes, size_t size);

/* Make each call or jump through a word in @code go through the one that @replace gives, if any. */
void ct_redirect_calls(uint8_t *code, size_t size,
                       const uintptr_t *(*replace)(uintptr_t word, void *data), void *data);

static inline void ct_put_bytes(struct ct_code *code, const void *bytes, size_t size)
{
    memcpy(code->bytes + code->size, bytes, size);
    code->size += size;
}

#endif
