/*
 * Moving the first instruction of a function on AArch64, so that a jump can take its place.
 *
 * One that names an address gets it as a constant, in the register that it would have set, or in
 * x17, which no function may expect anything in. A call returns into the function itself.
 */
#include "probe/aarch64/encoding.h"
#include "probe/aarch64/machine.h"

#define JUMP 0x14000000u
#define MOVE_LOW 0xd2800000u
#define MOVE_KEEPING 0xf2800000u
#define LINK_REGISTER 30

bool ct_put_jump(struct ct_code *code, uintptr_t target)
{
    uintptr_t distance = target - (code->address + code->size);

    ct_put_word(code, JUMP | (distance / CT_INSTRUCTION_SIZE) % (1U << CT_JUMP_BITS));
    return distance + CT_JUMP_REACH <= 2 * CT_JUMP_REACH;
}

bool ct_put_short_jump(struct ct_code *code, uintptr_t target)
{
    return ct_put_jump(code, target);
}

void ct_put_constant(struct ct_code *code, unsigned number, uint64_t value)
{
    for (unsigned part = 0; part < sizeof value / sizeof(uint16_t); part++, value >>= 16)
        ct_put_word(code, (part == 0 ? MOVE_LOW : MOVE_KEEPING) | part << 21 |
                              (uint32_t)(uint16_t)value << CT_DISTANCE_SHIFT | number);
}

/* The same load from the address in x17; nothing for a prefetch. */
static void put_literal_load(struct ct_code *code, uint32_t word, uint64_t named)
{
    static const uint32_t loads[2][4] = {
        {0xb9400000, 0xf9400000, 0xb9800000, 0}, /* w, x, and a signed word */
        {0xbd400000, 0xfd400000, 0x3dc00000, 0}, /* s, d and q */
    };
    uint32_t load = loads[word >> 26 & 1][word >> 30];

    if (load == 0)
        return;
    ct_put_constant(code, CT_SCRATCH_REGISTER, named);
    ct_put_word(code, load | CT_SCRATCH_REGISTER << CT_DISTANCE_SHIFT | (word & CT_REGISTER_MASK));
}

/* It branches over the jump that goes on with the function, to one that goes to its target. */
static bool put_branch(struct ct_code *code, uint32_t word, unsigned bits, uintptr_t next,
                       uintptr_t target)
{
    ct_put_word(code, (word & ~(((1U << bits) - 1) << CT_DISTANCE_SHIFT)) | 2 << CT_DISTANCE_SHIFT);
    return ct_put_jump(code, next) && ct_put_jump(code, target);
}

const char *calltap_private_displace(const uint8_t *code, size_t size, unsigned least,
                                     unsigned *length)
{
    struct calltap_private_instruction instruction;
    uint32_t word;

    (void)least;
    *length = CT_INSTRUCTION_SIZE;
    if (!calltap_private_decode(code, size, 1 << 30, &instruction))
        return "it is too short";
    memcpy(&word, code, sizeof word);
    if (word >> 24 == 0xd4)
        return "it starts with a breakpoint or a system call";
    if (instruction.flow == CALLTAP_PRIVATE_CALLS && instruction.target == 0)
        return "it starts with an indirect call";
    if ((word & 0x3fc00000) == 0x08400000)
        return "it starts with an exclusive load, which a jump could make fail for ever";
    return NULL;
}

const char *ct_relocate(struct ct_code *code, const uint8_t *displaced, unsigned length,
                        uintptr_t from, uint64_t *moved_to)
{
    static const char too_far[] = "there is no free memory near enough to its code";
    uintptr_t next = from + CT_INSTRUCTION_SIZE;
    uint64_t named;
    uint32_t word;

    if (length != sizeof word)
        return "its first instruction cannot be decoded";
    memcpy(&word, displaced, sizeof word);
    if (moved_to != NULL)
        moved_to[0] = code->address + code->size;

    enum ct_form form = ct_form_of(word, from, &named);

    if (form == CT_FORM_BRANCH || form == CT_FORM_BIT_BRANCH)
        return put_branch(code, word, form == CT_FORM_BRANCH ? CT_BRANCH_BITS : CT_BIT_BRANCH_BITS,
                          next, named)
                   ? NULL
                   : too_far;
    if (form == CT_FORM_CALL)
        ct_put_constant(code, LINK_REGISTER, next);
    else if (form == CT_FORM_ADDRESS)
        ct_put_constant(code, word & CT_REGISTER_MASK, named);
    else if (form == CT_FORM_LITERAL)
        put_literal_load(code, word, named);
    else if (form == CT_FORM_OTHER)
        ct_put_word(code, word);
    return ct_put_jump(code, form == CT_FORM_JUMP || form == CT_FORM_CALL ? named : next) ? NULL
                                                                                          : too_far;
}
