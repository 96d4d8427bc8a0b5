/* The registers of AArch64, and the code that leads from a patch to the entry stub. */
#include "probe/aarch64/machine.h"

#include "probe/aarch64/encoding.h"
#include "probe/live.h"

#define PAGE_TO_SCRATCH 0x90000011u /* adrp x17 */
#define LOAD_SCRATCH 0xf9400231u    /* ldr x17, [x17] */
#define LOAD_SCRATCH_BYTE 0x39400231u
#define JUMP_TO_SCRATCH 0xd61f0220u
#define PUSH_SCRATCH 0xf81f0ff1u /* str x17, [sp, -16]! */
#define BRANCH_IF_SCRATCH 0x35000011u
#define ORDER_LOADS 0xd50339bfu /* dmb ishld */

enum {
    PAGE_BITS = 12,
    OFFSET_SHIFT = 10,
};

int ct_register_offset(const struct ct_piece *piece, bool is_result)
{
    const unsigned last_general = 8; /* which points at a result in memory */
    const struct ct_registers *registers = NULL;

    (void)is_result;
    if (piece->place == CT_PLACE_VECTOR && piece->number < 32 &&
        piece->size <= sizeof *registers->vectors)
        return (int)(offsetof(struct ct_registers, vectors) +
                     piece->number * sizeof *registers->vectors);
    if (piece->number <= last_general &&
        ((piece->place == CT_PLACE_GENERAL && piece->size <= sizeof *registers->general) ||
         (piece->place == CT_PLACE_MEMORY && piece->offset == 0)))
        return (int)(piece->number * sizeof *registers->general);
    return -1;
}

static void put_load(struct ct_code *code, uint32_t load, const void *address, size_t size)
{
    uint32_t pages =
        ((uintptr_t)address >> PAGE_BITS) - ((code->address + code->size) >> PAGE_BITS);

    ct_put_word(code, PAGE_TO_SCRATCH | (pages & 3) << 29 |
                          (pages >> 2) % (1U << CT_BRANCH_BITS) << CT_DISTANCE_SHIFT);
    ct_put_word(code, load | (uintptr_t)address % (1 << PAGE_BITS) / size << OFFSET_SHIFT);
}

void ct_put_jump_through(struct ct_code *code, const uintptr_t *word)
{
    put_load(code, LOAD_SCRATCH, word, sizeof *word);
    ct_put_word(code, JUMP_TO_SCRATCH);
}

uintptr_t ct_put_stub(struct ct_code *code, const struct ct_stub_data *data, const uintptr_t *entry)
{
    size_t armed_path = code->size;

    /* Pairs with the release in arm(), or a call could see the flag but not the probe's site. */
    ct_put_word(code, ORDER_LOADS);
    put_load(code, LOAD_SCRATCH, &data->probe, sizeof(void *));
    ct_put_word(code, PUSH_SCRATCH);
    ct_put_jump_through(code, entry);

    uintptr_t start = code->address + code->size;

    put_load(code, LOAD_SCRATCH_BYTE, &data->is_armed, 1);
    ct_put_word(code, BRANCH_IF_SCRATCH |
                          (armed_path - code->size) / CT_INSTRUCTION_SIZE % (1U << CT_BRANCH_BITS)
                              << CT_DISTANCE_SHIFT);
    return start;
}

/* No one instruction calls through a word, so calls with -fno-plt cannot be told from other uses.
 */
void ct_redirect_calls(uint8_t *code, size_t size,
                       const uintptr_t *(*replace)(uintptr_t word, void *data), void *data)
{
    (void)code;
    (void)size;
    (void)replace;
    (void)data;
}

void ct_rewrite_live(uintptr_t address, const uint8_t *bytes, size_t size)
{
    uint32_t word;

    (void)size;
    memcpy(&word, bytes, sizeof word);
    __atomic_store_n((uint32_t *)address, word, __ATOMIC_RELEASE);
}

bool ct_replace_instruction(uintptr_t address, unsigned length, uintptr_t stub)
{
    uint32_t word;

    (void)length;
    if (!ct_put_jump(&(struct ct_code){(uint8_t *)&word, address, 0}, stub))
        return false;
    __atomic_store_n((uint32_t *)address, word, __ATOMIC_RELEASE);
    return true;
}
