/*
 * Moving the first instructions of a function, so that a jump can take their place.
 *
 * Most are copied. One that names an address by its distance gets the new distance, and a short
 * branch becomes a long one. A call is made of a push and a jump, so that the callee returns into
 * the function itself, where unwinders know the frame. That works only for the last instruction
 * that is moved: the others have no place left to return to.
 */
#include "probe/code.h"
#include "probe/x86_64/decode.h"

enum opcode {
    TWO_BYTE = 0x0f,
    PUSH_WORD = 0x68,
    LONG_BRANCH = 0x80, /* after TWO_BYTE, and plus the condition */
    JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    CONDITION_MASK = 0x0f,
    FIRST_LOOP = 0xe0, /* loopne, loope, loop and jrcxz, which have no long form */
    LAST_LOOP = 0xe3,
};

enum {
    REG_FIELD_SHIFT = 3, /* of the ModRM byte, which tells an indirect call from a jump */
    INDIRECT_CALL = 2,
    INDIRECT_JUMP = 4,
    STACK_POINTER = 4,
    REGISTER_MODE = 3,
};

static const char too_far[] = "there is no free memory near enough to its code";

static void put_byte(struct ct_code *code, uint8_t byte)
{
    ct_put_bytes(code, &byte, 1);
}

/* The last four bytes of an instruction. */
static bool put_distance(struct ct_code *code, uintptr_t target)
{
    intptr_t distance = (intptr_t)(target - (code->address + code->size + sizeof(int32_t)));

    ct_put_bytes(code, &(int32_t){(int32_t)distance}, sizeof(int32_t));
    return distance == (int32_t)distance;
}

bool ct_put_jump(struct ct_code *code, uintptr_t target)
{
    put_byte(code, JUMP);
    return put_distance(code, target);
}

bool ct_put_short_jump(struct ct_code *code, uintptr_t target)
{
    intptr_t distance =
        (intptr_t)(target - (code->address + code->size + CALLTAP_PRIVATE_SHORT_JUMP));

    put_byte(code, SHORT_JUMP);
    put_byte(code, (uint8_t)distance);
    return distance == (int8_t)distance;
}

/* It changes no register and no flag. */
static void put_push(struct ct_code *code, uint64_t value)
{
    static const uint8_t move_to_upper_half[] = {0xc7, 0x44, 0x24, 0x04};

    put_byte(code, PUSH_WORD);
    ct_put_bytes(code, &value, sizeof(uint32_t));
    ct_put_bytes(code, move_to_upper_half, sizeof move_to_upper_half);
    ct_put_bytes(code, &(uint32_t){value >> 32}, sizeof(uint32_t));
}

static bool put_copy(struct ct_code *code, const uint8_t *bytes,
                     const ZydisDecodedInstruction *decoded, uintptr_t next)
{
    uint8_t *copy = code->bytes + code->size;

    ct_put_bytes(code, bytes, decoded->length);
    if (!ct_is_rip_relative(decoded))
        return true;

    intptr_t distance = (intptr_t)(next + decoded->raw.disp.value - (code->address + code->size));

    memcpy(copy + decoded->raw.disp.offset, &(int32_t){(int32_t)distance}, sizeof(int32_t));
    return distance == (int32_t)distance;
}

static bool is_loop(const ZydisDecodedInstruction *decoded)
{
    return decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && decoded->opcode >= FIRST_LOOP &&
           decoded->opcode <= LAST_LOOP;
}

/* The loop's own branch goes to a long jump, over which the other way leads. */
static bool put_loop(struct ct_code *code, const uint8_t *bytes, unsigned length, uintptr_t target)
{
    ct_put_bytes(code, bytes, length - 1);
    put_byte(code, CALLTAP_PRIVATE_SHORT_JUMP);
    put_byte(code, SHORT_JUMP);
    put_byte(code, CALLTAP_PRIVATE_LONG_JUMP);
    return ct_put_jump(code, target);
}

static bool put_instruction(struct ct_code *code, const uint8_t *bytes,
                            const ZydisDecodedInstruction *decoded, uintptr_t next)
{
    enum calltap_private_flow flow = ct_flow_of(decoded);
    uintptr_t target = next + decoded->raw.imm[0].value.u;

    if (flow == CALLTAP_PRIVATE_CALLS)
        put_push(code, next);
    if (!decoded->raw.imm[0].is_relative) {
        uint8_t *modrm = code->bytes + code->size + decoded->raw.modrm.offset;
        bool reaches = put_copy(code, bytes, decoded, next);

        if (flow == CALLTAP_PRIVATE_CALLS)
            *modrm += (INDIRECT_JUMP - INDIRECT_CALL) << REG_FIELD_SHIFT;
        return reaches;
    }
    if (flow != CALLTAP_PRIVATE_BRANCHES)
        return ct_put_jump(code, target);
    if (is_loop(decoded))
        return put_loop(code, bytes, decoded->length, target);
    put_byte(code, TWO_BYTE);
    put_byte(code, LONG_BRANCH + (decoded->opcode & CONDITION_MASK));
    return put_distance(code, target);
}

static bool calls_through_stack(const ZydisDecodedInstruction *decoded)
{
    return decoded->raw.modrm.rm == STACK_POINTER &&
           (decoded->raw.modrm.mod == REGISTER_MODE || decoded->raw.sib.base == STACK_POINTER);
}

/* Why the instruction that ends at @end cannot be among the @least bytes and more that move. */
static const char *obstacle_in(const ZydisDecodedInstruction *decoded, unsigned end, unsigned least)
{
    bool is_relative = decoded->raw.imm[0].is_relative;
    bool is_call = ct_flow_of(decoded) == CALLTAP_PRIVATE_CALLS;

    if (decoded->mnemonic == ZYDIS_MNEMONIC_INT3)
        return "it starts with a breakpoint";
    if (decoded->mnemonic == ZYDIS_MNEMONIC_XBEGIN)
        return "it starts with a transaction";
    if (decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL)
        return "it starts with a system call, in which no stack could be walked";
    if (is_call && end < least)
        return "it starts with a call that would return into the patch";
    if (is_call && !is_relative &&
        (decoded->raw.modrm.reg != INDIRECT_CALL || calls_through_stack(decoded)))
        return "it starts with a call that is far, or through the stack";
    if ((is_relative && decoded->raw.imm[0].size == 16) ||
        (ct_is_rip_relative(decoded) && decoded->address_width != 64))
        return "it starts with an instruction whose address is cut short";
    return NULL;
}

const char *calltap_private_displace(const uint8_t *code, size_t size, unsigned least,
                                     unsigned *length)
{
    ZydisDecodedInstruction decoded;
    uint64_t inner_targets = 0; /* a bit for each of the first bytes that one of them names */
    bool has_left = false;

    for (*length = 0; *length < least;) {
        if (*length >= size)
            return "it is too short";
        if (!ct_decode(code + *length, size - *length, &decoded))
            return "its first instructions cannot be decoded";
        *length += decoded.length;

        enum calltap_private_flow flow = ct_flow_of(&decoded);
        const char *obstacle = has_left ? NULL : obstacle_in(&decoded, *length, least);
        uint64_t target =
            *length + (decoded.raw.imm[0].is_relative ? decoded.raw.imm[0].value.u
                                                      : (uint64_t)decoded.raw.disp.value);

        if (obstacle != NULL)
            return obstacle;
        if (has_left && decoded.mnemonic != ZYDIS_MNEMONIC_NOP &&
            decoded.mnemonic != ZYDIS_MNEMONIC_INT3)
            return "other code starts within its first bytes";
        if ((decoded.raw.imm[0].is_relative || ct_is_rip_relative(&decoded)) &&
            target < CT_MAX_DISPLACED)
            inner_targets |= UINT64_C(1) << target;
        has_left |= flow == CALLTAP_PRIVATE_JUMPS || flow == CALLTAP_PRIVATE_STOPS;
    }
    if ((inner_targets & ((UINT64_C(1) << least) - 2)) != 0)
        return "a branch lands within its first bytes";
    return NULL;
}

const char *ct_relocate(struct ct_code *code, const uint8_t *displaced, unsigned length,
                        uintptr_t from, uint64_t *moved_to)
{
    ZydisDecodedInstruction decoded;

    for (unsigned at = 0; at < length; at += decoded.length) {
        if (at >= CALLTAP_PRIVATE_LONG_JUMP || !ct_decode(displaced + at, length - at, &decoded))
            return "its first instructions cannot be decoded";

        enum calltap_private_flow flow = ct_flow_of(&decoded);
        const char *obstacle = obstacle_in(&decoded, at + decoded.length, length);

        if (obstacle != NULL)
            return obstacle;
        if (moved_to != NULL)
            moved_to[at] = code->address + code->size;
        if (!put_instruction(code, displaced + at, &decoded, from + at + decoded.length))
            return too_far;
        if (flow != CALLTAP_PRIVATE_GOES_ON && flow != CALLTAP_PRIVATE_BRANCHES)
            return NULL;
    }
    return ct_put_jump(code, from + length) ? NULL : too_far;
}
