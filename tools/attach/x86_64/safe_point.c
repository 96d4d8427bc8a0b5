/*
 * Telling whether a stopped thread can be borrowed to call pthread_create().
 *
 * That allocates memory and takes locks of the C library and of the loader, so the thread must not
 * be in the middle of those. Its stack is unwound, and no frame may be the allocator's, the
 * loader's or a signal's: a handler may have interrupted anything. The C library's frames have no
 * names, so they may only be the outermost ones, or the innermost if those make a system call that
 * no allocator makes.
 *
 * Where the stack cannot be unwound to its end, as through a JIT compiler's code, the rest of it is
 * searched for what looks like a signal frame.
 */
#include "tools/attach/x86_64/safe_point.h"

#include "tools/attach/files.h"
#include "tools/attach/refusal.h"
#include "tools/attach/x86_64/boot.h"

#include <elfutils/libdwfl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>

enum {
    MOST_FRAMES = 512,
    MOST_CONTEXT_FLAGS = 7,
    TID_OFFSET_FIELD = 2, /* of what the C library tells debuggers about a field */
};

struct safe_points {
    const struct image *image;
    Dwfl_Callbacks callbacks;
    Dwfl *dwfl;
    const struct loaded_module *libc;
    const struct loaded_module *allocator;
    uint64_t mutex_lock;
    uint64_t mutex_lock_size;
    uint32_t tid_field[3];

    struct tracee unwound;
    uint64_t frames[MOST_FRAMES];
    unsigned frame_count;
};

static int find_elf(Dwfl_Module *module, void **points, const char *name, Dwarf_Addr start,
                    char **path, Elf **elf)
{
    const struct image *image = ((struct safe_points *)*points)->image;

    (void)module;
    (void)name;
    (void)path;
    (void)elf;
    return module_open(image, image_module_at(image, start));
}

static int find_no_debug_file(Dwfl_Module *module, void **points, const char *name,
                              Dwarf_Addr start, const char *path, const char *link,
                              GElf_Word checksum, char **found)
{
    (void)module;
    (void)points;
    (void)name;
    (void)start;
    (void)path;
    (void)link;
    (void)checksum;
    (void)found;
    return -1;
}

static pid_t next_thread(Dwfl *dwfl, void *data, void **thread_data)
{
    const struct safe_points *points = data;
    bool is_first = *thread_data == NULL;

    (void)dwfl;
    *thread_data = data;
    return is_first ? points->unwound.tid : 0;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *points)
{
    (void)dwfl;
    return image_read(((struct safe_points *)points)->image, address, word, sizeof *word);
}

static bool set_registers(Dwfl_Thread *thread, void *points)
{
    const struct user_regs_struct *saved = &((struct safe_points *)points)->unwound.registers;
    const Dwarf_Word by_number[] = {saved->rax, saved->rdx, saved->rcx, saved->rbx, saved->rsi,
                                    saved->rdi, saved->rbp, saved->rsp, saved->r8,  saved->r9,
                                    saved->r10, saved->r11, saved->r12, saved->r13, saved->r14,
                                    saved->r15, saved->rip};

    return dwfl_thread_state_registers(thread, 0, G_N_ELEMENTS(by_number), by_number);
}

/* The files that most stacks need are opened now, while no thread waits for that. */
struct safe_points *safe_points_new(const struct image *image)
{
    static const Dwfl_Thread_Callbacks access = {.next_thread = next_thread,
                                                 .memory_read = read_word,
                                                 .set_initial_registers = set_registers};
    struct safe_points *points = g_new0(struct safe_points, 1);
    Dwarf_Addr bias;

    points->image = image;
    points->callbacks =
        (Dwfl_Callbacks){.find_elf = find_elf, .find_debuginfo = find_no_debug_file};
    points->dwfl = dwfl_begin(&points->callbacks);
    points->libc = image_module_named(image, C_LIBRARY);
    points->allocator = image_module_defining(image, "malloc");
    points->mutex_lock =
        image_symbol(image, points->libc, "pthread_mutex_lock", &points->mutex_lock_size);
    image_read(image, image_symbol(image, points->libc, "_thread_db_pthread_tid", NULL),
               points->tid_field, sizeof points->tid_field);
    for (unsigned i = 0; i < image->modules->len; i++) {
        const struct loaded_module *module = image->modules->pdata[i];
        void **module_data = NULL;

        dwfl_module_info(dwfl_report_module(points->dwfl, module->name, module->start, module->end),
                         &module_data, NULL, NULL, NULL, NULL, NULL, NULL);
        if (module_data != NULL)
            *module_data = points;
    }
    dwfl_report_end(points->dwfl, NULL, NULL);

    Dwfl_Module *libc =
        points->libc != NULL ? dwfl_addrmodule(points->dwfl, points->libc->start) : NULL;

    dwfl_module_eh_cfi(libc, &bias);
    dwfl_attach_state(points->dwfl, dwfl_module_getelf(libc, &bias), image->process.pid, &access,
                      points);
    return points;
}

void safe_points_free(struct safe_points *points)
{
    dwfl_end(points->dwfl);
    g_free(points);
}

static int take_frame(Dwfl_Frame *frame, void *data)
{
    struct safe_points *points = data;

    if (points->frame_count == MOST_FRAMES ||
        !dwfl_frame_pc(frame, &points->frames[points->frame_count], NULL))
        return DWARF_CB_ABORT;
    points->frame_count++;
    return DWARF_CB_OK;
}

void signal_frames_visit(const struct tracee *tracee,
                         void (*visit)(uint64_t frame, uint64_t rip, void *data), void *data)
{
    const size_t rip_index = frame_register_address(0, REG_RIP) / sizeof(uint64_t);
    g_autoptr(GBytes) stack = tracee_read_stack(tracee);
    gsize size = 0;
    const uint64_t *words = g_bytes_get_data(stack, &size);
    uint64_t rip;

    /* In the restorer, the return address has been taken off. */
    if (tracee->registers.rip - tracee->landmarks->restorer <= 2 * sizeof(uint32_t) + 1 &&
        image_read(tracee->image,
                   frame_register_address(tracee->registers.rsp - sizeof *words, REG_RIP), &rip,
                   sizeof rip))
        visit(tracee->registers.rsp - sizeof *words, rip, data);
    for (size_t i = 0; i + rip_index < size / sizeof *words; i++) {
        if (words[i] == tracee->landmarks->restorer && words[i + 1] <= MOST_CONTEXT_FLAGS &&
            words[i + 2] == 0)
            visit(tracee->registers.rsp + i * sizeof *words, words[i + rip_index], data);
    }
}

static void keep_first(uint64_t frame, uint64_t rip, void *first)
{
    (void)rip;
    *(uint64_t *)first = *(uint64_t *)first ?: frame;
}

/* Or 0. */
static uint64_t innermost_signal_frame(const struct tracee *tracee)
{
    uint64_t frame = 0;

    signal_frames_visit(tracee, keep_first, &frame);
    return frame;
}

/* The C library waits for its own locks with a plain FUTEX_WAIT, as does syscall() for the program.
 */
static bool waits_for_program(const struct safe_points *points, unsigned libc_frames)
{
    unsigned command = points->unwound.registers.rsi & FUTEX_CMD_MASK;

    return command == FUTEX_WAIT_BITSET || libc_frames <= 1 ||
           points->frames[libc_frames - 1] - points->mutex_lock < points->mutex_lock_size;
}

static bool is_in_harmless_call(const struct safe_points *points, unsigned libc_frames)
{
    const struct user_regs_struct *registers = &points->unwound.registers;

    switch (registers->orig_rax) {
    case SYS_futex:
        return tracee_was_waiting(&points->unwound) && waits_for_program(points, libc_frames);
    case SYS_restart_syscall:
        return true;
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
        return false;
    case SYS_read: /* free() reads one byte of a setting, once */
        return tracee_was_waiting(&points->unwound) || registers->rdx > 1;
    case SYS_readv:
    case SYS_pread64:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_clock_nanosleep:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_wait4:
        return true;
    default:
        return tracee_was_waiting(&points->unwound);
    }
}

static bool is_in_libc(const struct safe_points *points, unsigned frame)
{
    const struct loaded_module *module = image_module_at(points->image, points->frames[frame]);

    return module != NULL && (module == points->libc || strcmp(module->path, "[vdso]") == 0);
}

/* An allocator that is part of the program cannot be told from the rest of it. */
static const char *check_modules(const struct safe_points *points, bool is_in_call)
{
    const struct image *image = points->image;
    bool is_program_allocator = points->allocator == image->modules->pdata[0];

    if (is_program_allocator && (!is_in_call || points->unwound.registers.orig_rax == SYS_futex))
        return "in a program with an allocator of its own, and in no system call but futex()";
    for (unsigned i = 0; i < points->frame_count; i++) {
        const struct loaded_module *module = image_module_at(image, points->frames[i]);

        if (points->frames[i] == points->unwound.landmarks->restorer)
            return "in a signal handler";
        if (module != NULL && module->start == image->loader_start)
            return "in the loader";
        if (module != NULL && module == points->allocator && module != points->libc &&
            !is_program_allocator)
            return "in the allocator";
    }
    return NULL;
}

static const char *check_frames(const struct safe_points *points)
{
    unsigned inner = 0;
    unsigned outer = points->frame_count;

    while (inner < outer && is_in_libc(points, inner))
        inner++;

    /* The main thread's outermost is the program's entry point. */
    outer -= outer > inner + 1 && !is_in_libc(points, outer - 1) && is_in_libc(points, outer - 2);
    while (outer > inner && is_in_libc(points, outer - 1))
        outer--;

    bool is_in_call =
        (long)points->unwound.registers.orig_rax >= 0 && is_in_harmless_call(points, inner);
    const char *place = check_modules(points, is_in_call);

    if (place != NULL)
        return place;
    if (inner > 0 && !is_in_call)
        return "in the C library";
    for (unsigned i = inner; i < outer; i++) {
        if (is_in_libc(points, i))
            return "in a function that the C library has called";
    }
    if (outer == points->frame_count && inner < outer &&
        innermost_signal_frame(&points->unwound) != 0)
        return "in a signal handler";
    return NULL;
}

/* A child of vfork() has its parent's, and a thread that a runtime made by itself has none. */
static bool has_own_control_block(const struct safe_points *points, const struct tracee *tracee)
{
    pid_t stored = 0;

    image_read(points->image, tracee->registers.fs_base + points->tid_field[TID_OFFSET_FIELD],
               &stored, sizeof stored);
    return points->tid_field[TID_OFFSET_FIELD] == 0 ||
           stored == proc_status_number(tracee->tid, "NSpid");
}

const char *safe_points_check(struct safe_points *points, const struct tracee *tracee)
{
    if (!tracee_has_room(tracee))
        return "on a small stack, or one that is not its own";

    /* It may still be finishing a transfer that an earlier command has cut short. */
    points->unwound = *tracee;
    while (tracee->landmarks->boot != 0 &&
           points->unwound.registers.rip - tracee->landmarks->boot < BOOT_PAGE) {
        if (!frame_unwind(&points->unwound, innermost_signal_frame(&points->unwound)))
            return "starting a thread for another command";
    }
    points->frame_count = 0;
    dwfl_getthread_frames(points->dwfl, tracee->tid, take_frame, points);
    if (points->frame_count == 0)
        return "where its stack cannot be unwound";
    return check_frames(points)
               ?: has_own_control_block(points, tracee) ? NULL
                                                        : "unknown to the C library";
}
