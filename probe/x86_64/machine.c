/*
 * The registers of x86-64, and the code that leads from a patch to the entry stub.
 *
 * The stubs save xmm0 to xmm15 with instructions that leave the upper halves alone. Saving those
 * and the registers of AVX-512 costs several times as much. It is done only for a module that has
 * such code, and only while they are in use.
 */
#include "probe/x86_64/machine.h"

#include "base/safe_read.h"
#include "probe/code.h"
#include "probe/thunks.h"

#include <cpuid.h>

enum {
    STATE_SSE = 0x02,
    STATE_YMM = 0x04,
    STATE_ZMM = 0x40, /* the upper halves of the first 16 */
    STATE_AVX512 = 0xe0,

    STATE_LEAF = 0xd,
    HAS_STATE_IN_USE = 1 << 2,
    LEGACY_AREA = 512,
    HEADER_WORDS = 8,
    AREA_ALIGNMENT = 64,
};

uint32_t ct_wide_states;
static bool knows_state_in_use;
static size_t area_size;

static uint32_t control_register(unsigned number)
{
    uint32_t low;

    __asm__ volatile("xgetbv" : "=a"(low) : "c"(number) : "edx");
    return low;
}

void ct_machine_init(void)
{
    unsigned eax, ebx, ecx, edx;

    __cpuid(1, eax, ebx, ecx, edx);
    if (!(ecx & bit_OSXSAVE))
        return;
    ct_wide_states = control_register(0) & (STATE_YMM | STATE_AVX512);
    __cpuid_count(STATE_LEAF, 1, eax, ebx, ecx, edx);
    knows_state_in_use = eax & HAS_STATE_IN_USE;
    if (ct_wide_states != 0) {
        __cpuid_count(STATE_LEAF, 31 - __builtin_clz(ct_wide_states), eax, ebx, ecx, edx);
        area_size = (size_t)ebx + eax;
    }
}

/* The stubs have saved the lower halves, and the first test frees a register for the second. */
static bool has_upper_halves(void)
{
    static const uint64_t upper_half[] = {0, 0, UINT64_MAX, UINT64_MAX};
    bool has_any;

    __asm__ volatile("vptest %[mask], %%ymm15\n"
                     "jnz 1f\n"
                     ".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14\n"
                     "vorps %%ymm\\number, %%ymm15, %%ymm15\n"
                     ".endr\n"
                     "vptest %[mask], %%ymm15\n"
                     "vmovaps %%xmm15, %%xmm15\n"
                     "jnz 1f\n"
                     "vzeroupper\n"
                     "1:"
                     : "=@ccnz"(has_any)
                     : [mask] "m"(upper_half)
                     : "xmm15");
    return has_any;
}

bool ct_has_wide_state(enum ct_vectors vectors)
{
    /* glibc's string functions leave the other registers of AVX-512 in use for good. */
    uint32_t states = ct_wide_states & (vectors == CT_VECTORS_256   ? STATE_YMM
                                        : vectors == CT_VECTORS_ANY ? STATE_YMM | STATE_AVX512
                                                                    : STATE_YMM | STATE_ZMM);

    /* Asking the processor takes several times as long as looking. */
    if (states == STATE_YMM)
        return has_upper_halves();
    return states != 0 && (!knows_state_in_use || (control_register(1) & states) != 0);
}

void ct_with_wide_save(void (*function)(void *data), void *data)
{
    char *area = __builtin_alloca_with_align(area_size, 8 * AREA_ALIGNMENT);

    for (int i = 0; i < HEADER_WORDS; i++)
        ((volatile uint64_t *)(area + LEGACY_AREA))[i] = 0;
    __asm__ volatile("xsave (%0)"
                     :
                     : "r"(area), "a"(ct_wide_states | STATE_SSE), "d"(0)
                     : "memory");
    function(data);
    __asm__ volatile("xrstor (%0)"
                     :
                     : "r"(area), "a"(ct_wide_states | STATE_SSE), "d"(0)
                     : "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                       "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

int ct_register_offset(const struct ct_piece *piece, bool is_result)
{
    const unsigned saved = 0xf37; /* all but rbx, rbp and rsp */
    const struct ct_registers *registers = NULL;
    bool is_saved = piece->number < 12 && saved >> piece->number & 1;

    if (piece->place == CT_PLACE_X87)
        return is_result && piece->size == sizeof(long double) ? 0 : -1;
    if (piece->place == CT_PLACE_VECTOR && piece->number < 16 &&
        piece->size <= sizeof *registers->vectors)
        return (int)(offsetof(struct ct_registers, vectors) +
                     piece->number * sizeof *registers->vectors);
    if ((piece->place == CT_PLACE_GENERAL && is_saved &&
         piece->size <= sizeof *registers->general) ||
        (piece->place == CT_PLACE_MEMORY && is_saved && piece->offset == 0))
        return (int)(piece->number * sizeof *registers->general);
    return -1;
}

/* Around the call itself, the word holds the caller's address or the landing pad's. */
bool ct_frame_seems_live(uintptr_t frame, uintptr_t return_address)
{
    uintptr_t word;

    /* Another thread may unmap the stack at any time, so only the kernel can read it. */
    if (ct_safe_read(&word, (const uintptr_t *)frame - 1, sizeof word) != sizeof word)
        return ct_is_readable(frame - sizeof word);
    return ct_is_in_thunks(word) || word == return_address || word == (uintptr_t)ct_landing_pad;
}

static void put_distance_to(struct ct_code *code, const void *address, size_t bytes_after)
{
    int32_t distance = (int32_t)((uintptr_t)address -
                                 (code->address + code->size + sizeof distance + bytes_after));

    ct_put_bytes(code, &distance, sizeof distance);
}

void ct_put_jump_through(struct ct_code *code, const uintptr_t *word)
{
    ct_put_bytes(code, "\xff\x25", 2);
    put_distance_to(code, word, 0);
}

uintptr_t ct_put_stub(struct ct_code *code, const struct ct_stub_data *data, const uintptr_t *entry)
{
    uintptr_t armed_path = code->address + code->size;

    ct_put_bytes(code, "\xff\x35", 2); /* push */
    put_distance_to(code, &data->probe, 0);
    ct_put_jump_through(code, entry);

    uintptr_t start = code->address + code->size;

    ct_put_bytes(code, "\x80\x3d", 2); /* cmpb $0 */
    put_distance_to(code, &data->is_armed, 1);
    ct_put_bytes(code, "\0\x75", 2); /* jne */
    ct_put_bytes(code, &(uint8_t){armed_path - (code->address + code->size + 1)}, 1);
    return start;
}
