/*
 * Changing code of x86-64 that other threads are running, without stopping them.
 *
 * A processor fetches an aligned word whole, so a change within one is a single store. Any other
 * takes three steps, as in the kernel: the first two bytes become a jump to themselves, in which a
 * thread that arrives spins; the rest is written; then those two. Between the steps, every
 * processor is made to drop what it has fetched.
 *
 * Meanwhile this thread must not call the function that it is changing, which may be any of the C
 * library's, and nor must a signal handler on it.
 */
#include "probe/code.h"

#include <linux/membarrier.h>
#include <signal.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>

enum {
    WORD = sizeof(uint64_t),
    JUMP_TO_ITSELF = 0xfeeb,
};

typedef uint16_t __attribute__((aligned(1), may_alias)) head;

static long system_call(long number, long first, const void *second, void *third, long fourth)
{
    register long r10 __asm__("r10") = fourth;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

static long membarrier(long command)
{
    return system_call(SYS_membarrier, command, NULL, NULL, 0);
}

static void store_bytes(uintptr_t address, const uint8_t *bytes, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        ((volatile uint8_t *)address)[i] = bytes[i];
}

static void store_in_word(uintptr_t address, const uint8_t *bytes, size_t first, size_t end)
{
    volatile uint64_t *word = (volatile uint64_t *)((address + first) / WORD * WORD);
    uint64_t value = *word;

    store_bytes((uintptr_t)&value + address - (uintptr_t)word, bytes, first, end);
    __asm__ volatile("" : "+m"(value));
    *word = value;
}

static void store_in_steps(uintptr_t address, const uint8_t *bytes, size_t size)
{
    const uint64_t all_signals = UINT64_MAX;
    uint64_t mask;

    /* It takes milliseconds the first time, so it comes before any thread can spin. */
    membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &mask, sizeof mask);
    *(volatile head *)address = JUMP_TO_ITSELF;
    membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
    store_bytes(address, bytes, sizeof(head), size);
    membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
    *(volatile head *)address = *(const head *)bytes;
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

void ct_rewrite_live(uintptr_t address, const uint8_t *bytes, size_t size)
{
    const uint8_t *old = (const uint8_t *)address;
    size_t first = 0;
    size_t end = size;

    while (first < end && old[first] == bytes[first])
        first++;
    while (first < end && old[end - 1] == bytes[end - 1])
        end--;
    if (first == end)
        return;
    if ((address + first) / WORD == (address + end - 1) / WORD)
        store_in_word(address, bytes, first, end);
    else if (__libc_single_threaded)
        store_bytes(address, bytes, first, end);
    else
        store_in_steps(address, bytes, size);
}

/* Without decoding: other bytes hardly ever hold both the opcode and the very distance of a word.
 */
void ct_redirect_calls(uint8_t *code, size_t size,
                       const uintptr_t *(*replace)(uintptr_t word, void *data), void *data)
{
    enum {
        OPCODE = 0xff,
        CALL_THROUGH = 0x15,
        JUMP_THROUGH = 0x25,
        DISTANCE_AT = 2,
        LENGTH = 6
    };
    const uint8_t *end = code + size;

    for (uint8_t *at = code; (at = memchr(at, OPCODE, end - at)) != NULL && end - at >= LENGTH;
         at++) {
        uint8_t changed[LENGTH] = {OPCODE, at[1]};
        int32_t distance;

        if (at[1] != CALL_THROUGH && at[1] != JUMP_THROUGH)
            continue;
        memcpy(&distance, at + DISTANCE_AT, sizeof distance);

        const uintptr_t *word = replace((uintptr_t)at + LENGTH + distance, data);

        if (word == NULL)
            continue;
        distance = (int32_t)((uintptr_t)word - ((uintptr_t)at + LENGTH));
        memcpy(changed + DISTANCE_AT, &distance, sizeof distance);
        ct_rewrite_live((uintptr_t)at, changed, LENGTH);
    }
}
