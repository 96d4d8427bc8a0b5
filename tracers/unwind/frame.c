/*
 * Reading a stack without a fault, and the expressions that PLTs and signal frames need.
 *
 * Addresses come from registers and rules that may be wrong, so the kernel tests each page before
 * it is read. A walk remembers one run of tested pages; stacks are read upwards, so that is about
 * one system call for each page. An aligned word never spans two. Pages of the
 * thread's own stack stay as long as it lives, so it remembers those between walks; any other stack
 * may be freed, and is tested each time.
 *
 * Expressions have only the operations that compilers and the C library use for frames. None of
 * those jumps, so each ends, and any other fails the frame.
 */
#include "tracers/unwind/frame.h"

#include "base/safe_read.h"
#include "tracers/unwind/valgrind.h"

#include <pthread.h>
#include <unistd.h>

enum {
    STACK_SIZE = 8,
    COUNT_BITS = 16,
    MOST_ABOVE_STACK = 16384, /* thread-local storage, between the outermost frame and the top */
};

enum operation {
    DEREF = 0x06,
    CONST1U = 0x08,
    CONST8S = 0x0f,
    CONSTU,
    CONSTS,
    DROP = 0x13,
    AND = 0x1a,
    MINUS = 0x1c,
    MUL = 0x1e,
    PLUS = 0x22,
    PLUS_UCONST,
    SHL,
    GE = 0x2a,
    LIT0 = 0x30,
    LIT31 = 0x4f,
    BREG0 = 0x70,
    LAST_BREG = BREG0 + CT_REGISTERS - 1,
};

/* Where the main thread's stack ends. */
extern void *__libc_stack_end;

/* The first tested page of the thread's own stack, above the count of those. One store changes
 * both. */
static __thread uintptr_t own_pages __attribute__((tls_model("initial-exec")));

void ct_walk_recall_stack(struct ct_walk *walk)
{
    uintptr_t pages = own_pages;

    walk->own_start = (pages >> COUNT_BITS) * CT_SMALLEST_PAGE;
    walk->own_size = pages % (1 << COUNT_BITS) * CT_SMALLEST_PAGE;
}

static bool is_just_below(const struct ct_walk *walk, uintptr_t address)
{
    return address >= walk->readable_start && address < walk->readable_end + MOST_ABOVE_STACK;
}

/* The C library puts any other thread's descriptor at the top of its stack. */
static bool has_reached_top(const struct ct_walk *walk)
{
    return is_just_below(walk, (uintptr_t)__libc_stack_end) ||
           (is_just_below(walk, (uintptr_t)pthread_self()) && gettid() != getpid());
}

void ct_walk_remember_stack(const struct ct_walk *walk)
{
    uintptr_t start = walk->readable_start;
    uintptr_t end = walk->own_size > 0 ? walk->own_start + walk->own_size : walk->readable_end;
    bool is_longer = walk->own_size > 0
                         ? start < walk->own_start && walk->readable_end >= walk->own_start
                         : has_reached_top(walk);

    if (is_longer && start != 0 && (end - start) / CT_SMALLEST_PAGE < 1 << COUNT_BITS &&
        !ct_is_under_valgrind())
        own_pages = start / CT_SMALLEST_PAGE << COUNT_BITS | (end - start) / CT_SMALLEST_PAGE;
}

__attribute__((noinline, no_sanitize("address", "thread"))) bool
ct_walk_test_and_read(struct ct_walk *walk, uintptr_t address, uintptr_t *word)
{
    uintptr_t page = address / CT_SMALLEST_PAGE * CT_SMALLEST_PAGE;

    if (address < CT_SMALLEST_PAGE || address % sizeof *word != 0)
        return false;

    /* valgrind would report the test of a page, and the use of a word that the program never set.
     */
    if (walk->is_foreign || ct_is_under_valgrind())
        return ct_safe_read(word, (const void *)address, sizeof *word) == sizeof *word;
    if (page < walk->readable_start || page >= walk->readable_end) {
        if (!ct_is_readable(page))
            return false;
        if (page != walk->readable_end)
            walk->readable_start = page;
        walk->readable_end = page + CT_SMALLEST_PAGE;
    }
    *word = *(const uintptr_t *)address;
    return true;
}

static bool take_operand(const struct ct_walk *walk, enum operation operation, ct_cursor *at,
                         uintptr_t *value)
{
    size_t size = (size_t)1 << (operation - CONST1U) / 2 % 4;

    switch (operation) {
    case CONST1U ... CONST8S:
        *value = ct_take_unsigned(at, size);
        if (operation % 2 != 0)
            *value = ct_extend_sign(*value, 8 * size);
        return true;
    case CONSTU:
        *value = ct_take_uleb(at);
        return true;
    case CONSTS:
        *value = ct_take_sleb(at);
        return true;
    case LIT0 ... LIT31:
        *value = operation - LIT0;
        return true;
    case BREG0 ... LAST_BREG:
        *value = walk->registers.values[operation - BREG0] + ct_take_sleb(at);
        return true;
    default:
        return false;
    }
}

static bool combine(enum operation operation, uintptr_t *left, uintptr_t right)
{
    switch (operation) {
    case AND:
        *left &= right;
        return true;
    case MINUS:
        *left -= right;
        return true;
    case MUL:
        *left *= right;
        return true;
    case PLUS:
        *left += right;
        return true;
    case SHL:
        *left <<= right % 64;
        return true;
    case GE:
        *left = (intptr_t)*left >= (intptr_t)right;
        return true;
    default:
        return operation == DROP;
    }
}

bool ct_walk_evaluate(struct ct_walk *walk, ct_cursor at, uintptr_t *value)
{
    uintptr_t stack[STACK_SIZE] = {0, *value}; /* the first lets the expression drop the second */
    uintptr_t *top = &stack[1];
    uint64_t size = ct_take_uleb(&at);

    for (ct_cursor end = at + size; at < end;) {
        enum operation operation = *at++;

        if (operation == PLUS_UCONST) {
            *top += ct_take_uleb(&at);
        } else if (operation == DEREF) {
            if (!ct_walk_read(walk, *top, top))
                return false;
        } else if (top + 1 < stack + STACK_SIZE && take_operand(walk, operation, &at, top + 1)) {
            top++;
        } else if (top > stack && combine(operation, top - 1, *top)) {
            top--;
        } else {
            return false;
        }
    }
    *value = *top;
    return true;
}
