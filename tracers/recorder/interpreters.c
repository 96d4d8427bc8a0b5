/*
 * Interpreters, and the walks in which they give their frames.
 *
 * They are a small table with no lock, since one may be added, and all are asked, in a signal
 * handler. A walk counts itself as a user before it tests that the place is ready, and a removal
 * takes that away before it waits for the users; so no hook runs once its plug-in has stopped. An
 * interpreter is tied to its module by address and identity, and is asked only while that module is
 * on the stack. It is therefore never asked about a module that has been unloaded.
 */
#include "tracers/recorder/interpreters.h"

#include "base/safe_read.h"
#include "base/text.h"
#include "tracers/unwind/frame.h"
#include "tracers/unwind/valgrind.h"

#include <calltap/interpreter.h>

#include <errno.h>
#include <limits.h>
#include <sched.h>

enum {
    INTERPRETERS = sizeof(ct_interpreter_set) * CHAR_BIT,
    LANGUAGE_SIZE = 16,
    TESTED_PAGES = 32,
    NO_FRAME = CT_MAX_FRAMES + 1,
};

enum state {
    FREE,
    CHANGING,
    READY,
};

struct calltap_interpreter {
    _Alignas(64) atomic_uint users;
    atomic_int state;
    unsigned serial;
    unsigned flags;
    uintptr_t module_start;
    uintptr_t module_end;
    uint64_t module_identity;
    calltap_walk_hook *hook;
    void *user;
    char language[LANGUAGE_SIZE];
};

struct calltap_walk {
    const calltap_interpreter *interpreter;
    const struct ct_stack *stack;
    struct ct_records *records;
    struct ct_logical_frames *logical;
    unsigned placed;      /* the frames from here on have no native frame yet */
    unsigned last_native; /* that this interpreter has given as a place */
    bool has_overflowed;
    bool awaits_name;
    uint64_t key;                   /* of that frame, or 0 */
    uintptr_t tested[TESTED_PAGES]; /* the numbers of readable pages, each in its own place */
};

static calltap_interpreter interpreters[INTERPRETERS];
atomic_uint ct_interpreters_serial;

int calltap_interpreter_add(const char *language, const void *code, unsigned flags,
                            calltap_walk_hook *hook, void *user, calltap_interpreter **out)
{
    size_t length = language != NULL ? strlen(language) : 0;
    struct ct_module module;

    if (length == 0 || length >= LANGUAGE_SIZE || strspn(language, CT_WORD_CHARACTERS) != length)
        return calltap_fail(-EINVAL, "a language is a word of 1 to %d letters, digits and '_'",
                            LANGUAGE_SIZE - 1);
    if (hook == NULL || out == NULL || flags & ~CALLTAP_INTERPRETER_HIDES_MODULE)
        return calltap_fail(-EINVAL,
                            "an interpreter needs a hook, a place for itself, and known flags");
    ct_module_find((uintptr_t)code, &module);
    if (module.identity == 0)
        return calltap_fail(
            -EINVAL, "the code of the interpreter '%s' is in no module of the program", language);
    for (calltap_interpreter *place = interpreters; place < interpreters + INTERPRETERS; place++) {
        if (!atomic_compare_exchange_strong(&place->state, &(int){FREE}, CHANGING))
            continue;
        place->serial = ++ct_interpreters_serial;
        place->flags = flags;
        place->module_start = module.start;
        place->module_end = module.end;
        place->module_identity = module.identity;
        place->hook = hook;
        place->user = user;
        memcpy(place->language, language, length + 1);
        place->state = READY;
        ct_interpreters_serial++;
        *out = place;
        return 0;
    }
    return calltap_fail(-ENOSPC, "a process can have at most %d interpreters", INTERPRETERS);
}

void calltap_interpreter_remove(calltap_interpreter *interpreter)
{
    if (interpreter == NULL)
        return;
    interpreter->state = CHANGING;
    ct_interpreters_serial++;
    while (interpreter->users > 0)
        sched_yield();
    interpreter->state = FREE;
}

void ct_interpreters_after_fork(void)
{
    for (int i = 0; i < INTERPRETERS; i++)
        interpreters[i].users = 0;
}

ct_interpreter_set ct_interpreters_in(const struct ct_module *module)
{
    ct_interpreter_set found = 0;

    for (int i = 0; ct_interpreters_serial != 0 && i < INTERPRETERS; i++) {
        if (interpreters[i].state == READY && interpreters[i].module_start == module->start &&
            interpreters[i].module_identity == module->identity)
            found |= 1U << i;
    }
    return found;
}

__attribute__((no_sanitize("address", "thread"))) bool
calltap_walk_read(calltap_walk *walk, void *copy, const void *address, size_t size)
{
    uintptr_t start = (uintptr_t)address;

    if (walk->has_overflowed || start < CT_SMALLEST_PAGE || start + size < start)
        return false;
    if (ct_is_under_valgrind())
        return ct_safe_read(copy, address, size) == size;
    for (uintptr_t page = start / CT_SMALLEST_PAGE; page * CT_SMALLEST_PAGE < start + size;
         page++) {
        if (walk->tested[page % TESTED_PAGES] != page && !ct_is_readable(page * CT_SMALLEST_PAGE))
            return false;
        walk->tested[page % TESTED_PAGES] = page;
    }

    /* Not by the memcpy() that a sanitizer checks, since the memory may have been freed. */
    size_t done = 0;

    for (; done + sizeof(uint64_t) <= size; done += sizeof(uint64_t))
        __builtin_memcpy((char *)copy + done, (const char *)address + done, sizeof(uint64_t));
    for (; done < size; done++)
        ((char *)copy)[done] = ((const volatile char *)address)[done];
    return true;
}

static void append(calltap_walk *walk, struct ct_named_place place)
{
    walk->logical->frames[walk->logical->count++].place = place;
}

bool calltap_walk_add(calltap_walk *walk, uint64_t key)
{
    walk->has_overflowed |= walk->logical->count == CT_MAX_FRAMES;
    walk->key = key == 0 ? 0 : ct_name_key(walk->records, walk->interpreter->serial, key);

    const struct ct_cached_name *known = ct_name_entry(&walk->logical->names, walk->key);

    walk->awaits_name = !walk->has_overflowed && (walk->key == 0 || known->key != walk->key);
    if (!walk->awaits_name && !walk->has_overflowed)
        append(walk, known->place);
    return walk->awaits_name;
}

void calltap_walk_name(calltap_walk *walk, const char *function, const char *file, unsigned line)
{
    if (!walk->awaits_name || function == NULL)
        return;

    struct ct_named_place place = {
        ct_name_put(walk->records, walk->interpreter->language, function, file ?: ""), line};

    if (walk->key != 0)
        *ct_name_entry(&walk->logical->names, walk->key) =
            (struct ct_cached_name){walk->key, place};
    walk->awaits_name = false;
    append(walk, place);
}

/* The frames of several interpreters come one list after the other, so each is sorted in. */
static void place_at(calltap_walk *walk, unsigned native)
{
    struct ct_logical_frames *logical = walk->logical;

    for (; walk->placed < logical->count; walk->placed++) {
        struct ct_logical_frame frame = {logical->frames[walk->placed].place, native};
        unsigned place = walk->placed;

        for (; place > 0 && logical->frames[place - 1].native > native; place--)
            logical->frames[place] = logical->frames[place - 1];
        logical->frames[place] = frame;
        walk->last_native = native;
    }
}

void calltap_walk_place(calltap_walk *walk, const void *stack_address)
{
    if (walk->has_overflowed)
        return;

    const struct ct_stack *stack = walk->stack;
    unsigned native = ct_stack_frame_holding(stack, 0, stack_address);
    bool is_cut_off =
        stack->is_cut && (uintptr_t)stack_address >= stack->frames[stack->count - 1].top;

    if (native == stack->count && !is_cut_off)
        walk->logical->count = walk->placed;
    place_at(walk, native);
}

/*
 * The hook has been stopped before it knew the place of its last frames. If it has placed none,
 * they go to the innermost frame of its module.
 */
static void cut(calltap_walk *walk)
{
    const struct ct_stack *stack = walk->stack;

    if (walk->last_native == NO_FRAME) {
        walk->last_native = 0;
        while (walk->last_native < stack->count &&
               (stack->frames[walk->last_native].pc < walk->interpreter->module_start ||
                stack->frames[walk->last_native].pc >= walk->interpreter->module_end))
            walk->last_native++;
        place_at(walk, walk->last_native);
    }
    if (walk->last_native < walk->logical->cut_at)
        walk->logical->cut_at = walk->last_native;
}

void ct_interpreters_walk(ct_interpreter_set asked, const struct ct_stack *stack,
                          struct ct_records *records, struct ct_logical_frames *logical)
{
    calltap_walk walk = {.stack = stack, .records = records, .logical = logical};

    for (int i = 0; i < INTERPRETERS; i++) {
        calltap_interpreter *interpreter = &interpreters[i];
        unsigned count_before = logical->count;

        if (!(asked >> i & 1))
            continue;
        interpreter->users++;
        walk.interpreter = interpreter;
        walk.last_native = NO_FRAME;
        walk.has_overflowed = false;
        if (interpreter->state == READY)
            interpreter->hook(&walk, interpreter->user);
        if (walk.has_overflowed)
            cut(&walk);
        logical->count = walk.placed;
        if (logical->count > count_before && interpreter->flags & CALLTAP_INTERPRETER_HIDES_MODULE)
            logical->hiding |= 1U << i;
        interpreter->users--;
    }
}
