/* The stack walker, against libgcc's on random chains of calls, and on stacks that are garbage. */
#include "property.h"

#include "tracers/unwind/unwind.h"

#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <unwind.h>

#define FRAME static __attribute__((noinline)) void

/* After a call, so that it is no tail call and @memory stays in the frame. */
#define KEEP(memory) __asm__ volatile("" : : "r"(memory) : "memory")

enum {
    MAX_REFERENCE = 4 * CT_MAX_FRAMES,
    OWN_FRAMES = 2, /* of a walk: the walker's, and at_the_end() */
    GARBAGE_WORDS = 512,
};

struct reference_frame {
    uintptr_t pc;
    uintptr_t function;
    uintptr_t bottom;
};

static struct ct_stack stack;
static struct reference_frame reference[MAX_REFERENCE];
static unsigned reference_count;
static unsigned links_left;
static bool may_use_signals;

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *unused)
{
    int is_interrupted;
    uintptr_t pc = _Unwind_GetIPInfo(context, &is_interrupted);

    (void)unused;
    if (pc == 0 || reference_count == MAX_REFERENCE)
        return _URC_END_OF_STACK;
    reference[reference_count++] = (struct reference_frame){
        pc - !is_interrupted, _Unwind_GetRegionStart(context), _Unwind_GetCFA(context)};
    return _URC_NO_REASON;
}

/* backtrace() is _Unwind_Backtrace() with the addresses alone. */
FRAME at_the_end(void)
{
    ct_unwind_here(&stack);
    reference_count = 0;
    _Unwind_Backtrace(note_frame, NULL);
    KEEP(0);
}

FRAME go_on(void);

FRAME with_saved_registers(void)
{
    uint64_t first = random_word();
    uint64_t second = random_word();
    uint64_t third = random_word();

    go_on();
    KEEP(first);
    KEEP(second);
    KEEP(third);
}

FRAME with_alloca(void)
{
    char *memory = alloca(1 + random_magnitude(13));

    go_on();
    KEEP(memory);
}

FRAME with_several_pages(void)
{
    char memory[10000];

    go_on();
    KEEP(memory);
}

/* On x86-64, gcc describes this one by DWARF expressions. */
FRAME realigned(void)
{
    _Alignas(256) char aligned[8];
    char *memory = alloca(1 + random_below(100));

    go_on();
    KEEP(aligned);
    KEEP(memory);
}

static int compare_and_go_on(const void *left, const void *right)
{
    (void)left, (void)right;
    go_on();
    return 0;
}

FRAME through_the_c_library(void)
{
    int pair[2] = {0, 0};

    /* A sanitizer's qsort() compares more than once. */
    KEEP(bsearch(pair, pair, 1, sizeof pair, compare_and_go_on));
}

static void handle_and_go_on(int number)
{
    (void)number;
    go_on();
    KEEP(0);
}

FRAME through_a_signal(void)
{
    const struct sigaction action = {.sa_handler = handle_and_go_on,
                                     .sa_flags = SA_NODEFER | (one_in(2) ? SA_ONSTACK : 0)};

    sigaction(SIGUSR1, &action, NULL);
    if (may_use_signals)
        raise(SIGUSR1);
    else
        go_on();
    KEEP(0);
}

FRAME go_on(void)
{
    static void (*const links[])(void) = {
        with_saved_registers,  with_alloca,      with_several_pages, realigned,
        through_the_c_library, through_a_signal,
    };

    if (links_left-- == 0)
        at_the_end();
    else
        links[random_below(sizeof links / sizeof *links)]();
    KEEP(0);
}

static void walk_chain_of(unsigned links)
{
    links_left = links;
    go_on();

    /* A sanitizer may have put a frame of its own at the start. */
    const struct reference_frame *wanted = reference;

    while (wanted->function != (uintptr_t)at_the_end)
        wanted++;

    unsigned whole_count = 1 + reference_count - (wanted - reference);

    assert_int_equal(stack.is_cut, whole_count > CT_MAX_FRAMES);
    assert_int_equal(stack.count, stack.is_cut ? CT_MAX_FRAMES : whole_count);
    assert_true(stack.count > links);
    assert_int_equal(stack.frames[1].function, (uintptr_t)at_the_end);
    for (unsigned i = OWN_FRAMES; i < stack.count; i++) {
        assert_int_equal(stack.frames[i].pc, wanted[i - 1].pc);
        assert_int_equal(stack.frames[i].function, wanted[i - 1].function);
        assert_int_equal(stack.frames[i - 1].top, wanted[i - 1].bottom);
    }
}

PROPERTY(every_frame_is_the_one_that_libgcc_finds, 300)
{
    walk_chain_of(random_below(40));
}

PROPERTY(deep_stack_keeps_its_innermost_frames, 20)
{
    walk_chain_of(150 + random_below(150));
}

static unsigned reused_walks;

/* Callers that differ in nothing but their address, over frames whose size is not fixed. */
FRAME branch_out(unsigned depth);

FRAME left_twin(unsigned depth)
{
    branch_out(depth);
    KEEP(1);
}

FRAME right_twin(unsigned depth)
{
    branch_out(depth);
    KEEP(2);
}

FRAME with_a_gap(unsigned depth)
{
    char *memory = alloca(16 * (1 + random_below(4)));

    branch_out(depth);
    KEEP(memory);
}

FRAME branch_out(unsigned depth)
{
    static void (*const callers[])(unsigned) = {left_twin, right_twin, with_a_gap};

    for (unsigned i = 0, count = 1 + one_in(3); depth > 0 && i < count; i++)
        callers[random_below(sizeof callers / sizeof *callers)](depth - 1);
    if (depth == 0) {
        stack.known = CT_MAX_FRAMES;
        walk_chain_of(one_in(8));
        reused_walks += stack.known > 0;
    }
    KEEP(0);
}

PROPERTY(walk_that_stops_at_the_unchanged_part_finds_the_same_frames, 300)
{
    reused_walks = 0;
    for (int i = 0; i < 4; i++)
        branch_out(1 + random_below(8));
    assert_true(reused_walks > 0);
}

/* Often a real return address or an address near the stack, so that the walk gets somewhere. */
static uintptr_t garbage(const uintptr_t *words)
{
    switch (random_below(4)) {
    case 0:
        return random_magnitude(64);
    case 1:
        return (uintptr_t)&words[random_below(GARBAGE_WORDS + 8)];
    default:
        return reference[random_below(reference_count)].pc + 1;
    }
}

PROPERTY(stack_and_registers_that_are_garbage_cause_no_fault, 2000)
{
    static const uintptr_t zeros[GARBAGE_WORDS];
    uintptr_t *words = copy_before_guard_page(zeros, sizeof zeros);
    ucontext_t context = {0};
    uintptr_t *registers = (uintptr_t *)&context.uc_mcontext;

    walk_chain_of(10);
    for (int i = 0; i < GARBAGE_WORDS; i++)
        words[i] = garbage(words);
    for (size_t i = 0; i < sizeof context.uc_mcontext / sizeof *registers; i++)
        registers[i] = garbage(words);
    ct_unwind_context(&context, &stack);
    assert_in_range(stack.count, 1, CT_MAX_FRAMES);
}

int main(void)
{
    static char signal_stack[1 << 23];
    const struct CMUnitTest tests[] = {
        property_test(every_frame_is_the_one_that_libgcc_finds),
        property_test(deep_stack_keeps_its_innermost_frames),
        property_test(walk_that_stops_at_the_unchanged_part_finds_the_same_frames),
        property_test(stack_and_registers_that_are_garbage_cause_no_fault),
    };

    /* AArch64's way back from a handler has no frame information, and TSan defers signals. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
    may_use_signals = true;
#endif
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
