/*
 * Patching a function that other threads may be running, with no plan.
 *
 * Only its first instruction is replaced, in one store. So no thread can stand inside the patch,
 * and no branch can land there. Where the processor has no way to do that, a process with one
 * thread gets the usual patch, after a scan of the module's code for such branches.
 */
#include "probe/live.h"

#include "probe/protection.h"
#include <errno.h>
#include <sys/single_threaded.h>

/* libgcc's, which has no header for it. */
struct fde_bases {
    void *text;
    void *data;
    void *function;
};
const void *_Unwind_Find_FDE(void *address, struct fde_bases *bases);

struct target {
    struct ct_module module;
    uintptr_t start;
    uintptr_t end;
    uintptr_t patch;
    uint64_t *moved_to; /* see ct_relocate() */
};

static bool decode_at(uintptr_t address, uintptr_t end,
                      struct calltap_private_instruction *instruction)
{
    return address < end &&
           calltap_private_decode((const uint8_t *)address, end - address, address, instruction);
}

/* By its call frame information, which every compiler writes with offsets of four bytes. */
static bool find_end(struct target *target)
{
    enum {
        START_WORD = 2,
        SIZE_WORD
    };
    struct fde_bases bases = {0};
    const int32_t *entry = _Unwind_Find_FDE((void *)target->start, &bases);

    if (entry == NULL || (uintptr_t)bases.function != target->start ||
        (uintptr_t)&entry[START_WORD] + entry[START_WORD] != target->start)
        return false;
    target->end = target->start + (uint32_t)entry[SIZE_WORD];
    return ct_module_segment(&target->module, target->start, target->end - target->start, PF_X) !=
           NULL;
}

static bool find_target(uintptr_t function, struct target *target)
{
    struct calltap_private_instruction first;

    *target = (struct target){.start = function, .patch = function};
    if (!ct_module_holding(function, &target->module) || !find_end(target))
        return false;
    if (decode_at(function, target->end, &first) && first.is_landing_mark)
        target->patch += first.length;
    return true;
}

/* Whether an instruction between @start and @end goes to the @size bytes at @address. */
static bool has_branch_to(uintptr_t start, uintptr_t end, uintptr_t address, size_t size,
                          bool counts_calls)
{
    struct calltap_private_instruction instruction;

    for (uintptr_t at = start; at < end; at += instruction.length) {
        if (!decode_at(at, end, &instruction))
            instruction = (struct calltap_private_instruction){.length = 1};
        if (instruction.target - address < size &&
            (counts_calls || instruction.flow != CALLTAP_PRIVATE_CALLS))
            return true;
    }
    return false;
}

/* The bytes from the patch on that are the function's, or padding after it. */
static size_t room_of(const struct target *target, const Elf64_Phdr *segment)
{
    uintptr_t segment_end = target->module.bias + segment->p_vaddr + segment->p_memsz;
    struct calltap_private_instruction instruction;
    uintptr_t end = target->end;

    while (end < target->patch + CALLTAP_PRIVATE_LONG_JUMP &&
           decode_at(end, segment_end, &instruction) && instruction.is_padding)
        end += instruction.length;
    return end - target->patch;
}

/* Move at least @least bytes into a new stub. Return NULL, or why not. */
static const char *make_stub(const struct target *target, size_t room, unsigned least,
                             struct ct_probe *probe, struct ct_stub_area *area, unsigned *length)
{
    const uint8_t *code = (const uint8_t *)target->patch;
    const char *cause = calltap_private_displace(code, room, least, length);

    if (cause != NULL)
        return cause;
    if (!ct_stub_area_map(area, &target->module, 1))
        return "there is no free memory near enough to its code";
    ct_stub_area_add(area, probe);
    return ct_relocate(&area->code, code, *length, target->patch, target->moved_to)
               ?: ct_stub_area_seal(area) < 0 ? "the system does not let this process write code"
                                              : NULL;
}

/* Its code is writable. Return NULL, or why it cannot be patched. */
static const char *patch_target(const struct target *target, struct ct_probe *probe,
                                struct ct_stub_area *area)
{
    const Elf64_Phdr *segment = ct_module_segment(&target->module, target->start, 1, PF_X);
    uintptr_t code_start = target->module.bias + segment->p_vaddr;
    size_t room = room_of(target, segment);
    unsigned length;

    if (room < CALLTAP_PRIVATE_LONG_JUMP)
        return "it is too short";

    const char *cause = make_stub(target, room, 1, probe, area, &length);

    if (cause != NULL || ct_replace_instruction(target->patch, length, area->next_data[-1].start))
        return cause;
    ct_stub_area_unmap(area);
    if (!__libc_single_threaded)
        return "its first instruction is too short to replace while threads run; probe it before "
               "they start";
    if (has_branch_to(code_start, code_start + segment->p_memsz, target->patch + 1,
                      CALLTAP_PRIVATE_LONG_JUMP - 1, true))
        return "a branch lands within its first bytes";
    cause = make_stub(target, room, CALLTAP_PRIVATE_LONG_JUMP, probe, area, &length);
    if (cause == NULL &&
        !ct_patch_write(&(struct ct_patch){0}, target->patch, area->next_data[-1].start))
        return "its stub is out of reach";
    return cause;
}

int ct_live_patch(uintptr_t function, const char *name, struct ct_probe *probe,
                  struct ct_live_patch *patch)
{
    struct ct_opened opened;
    struct target target;
    struct ct_stub_area area = {0};

    if (!find_target(function, &target))
        return calltap_fail(
            -EINVAL,
            "cannot probe %s: no function with call frame information starts at %p; a "
            "program that is not position-independent must ask dlsym() for a library's",
            name, (void *)function);
    probe->loops_to_entry =
        has_branch_to(function, target.end, function, target.patch - function + 1, false);

    const char *cause = "the system does not let this process write code";

    if (ct_module_unprotect(&target.module, CT_PART_CODE, &opened)) {
        cause = patch_target(&target, probe, &area);
        ct_module_protect(&opened);
    }
    if (cause != NULL) {
        ct_stub_area_unmap(&area);
        return calltap_fail(-ENOTSUP, "cannot probe %s: %s", name, cause);
    }
    patch->data = &area.next_data[-1];
    patch->address = target.patch;
    memcpy(patch->jump, (const void *)target.patch, sizeof patch->jump);
    return 0;
}

/* Only the function's own branches are looked for, which will do for those of the C library. */
bool ct_live_prepare(uintptr_t function, struct ct_probe *probe,
                     struct calltap_private_patch *patch)
{
    struct target target;
    struct ct_stub_area area = {0};
    unsigned length;

    if (!find_target(function, &target) ||
        has_branch_to(function, target.end, target.patch + 1, CALLTAP_PRIVATE_LONG_JUMP - 1, true))
        return false;
    target.moved_to = patch->moved_to;
    if (make_stub(&target, target.end - target.patch, CALLTAP_PRIVATE_LONG_JUMP, probe, &area,
                  &length) != NULL ||
        !ct_put_jump(&(struct ct_code){patch->bytes, target.patch, 0}, area.next_data[-1].start)) {
        ct_stub_area_unmap(&area);
        return false;
    }
    patch->address = target.patch;
    patch->moved_to[0] = 0;
    patch->size = CALLTAP_PRIVATE_LONG_JUMP;
    return true;
}
