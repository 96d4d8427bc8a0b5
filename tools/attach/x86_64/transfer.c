/*
 * Finishing a blocking transfer that a stop has cut short.
 *
 * A write() to a full pipe or socket that has moved some bytes returns that count when its thread
 * is stopped, and the kernel never goes on with it. A program that handles no signal may count on
 * the whole. So the thread is given a call of the boot code, which moves the rest and adds it to
 * the result in the frame below it. That may take any time, and needs no helper.
 */
#include "tools/attach/x86_64/boot.h"
#include "tools/attach/x86_64/tracee.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/ucontext.h>
#include <sys/xattr.h>

#define FLAGS_LABEL "flags:"

enum {
    MEMORY_DEVICES = 1, /* the major number of /dev/urandom and /dev/zero */
    KERNEL_LOG_DEVICE = 11,
    FLAGS_AT = 3,
    NOWHERE = 4,
};

static bool waits_for_all(long flags)
{
    return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
}

static bool describe_message(const struct tracee *tracee, struct boot_transfer *transfer)
{
    struct msghdr message;

    transfer->arguments[FLAGS_AT] = transfer->arguments[2];
    if (!image_read(tracee->image, transfer->arguments[1], &message, sizeof message))
        return false;
    transfer->pieces = message.msg_iov;
    transfer->piece_count = MIN(message.msg_iovlen, IOV_MAX);

    /* The kernel ends a read at descriptors that were passed. */
    return transfer->number == SYS_sendto ||
           (waits_for_all(transfer->arguments[FLAGS_AT]) && message.msg_controllen == 0);
}

/* False for any other system call. */
static bool describe(const struct tracee *tracee, struct boot_transfer *transfer)
{
    const struct user_regs_struct *call = &tracee->registers;

    *transfer = (struct boot_transfer){
        .number = (long)call->orig_rax,
        .arguments = {(long)call->rdi, (long)call->rsi, (long)call->rdx, (long)call->r10},
        .address_at = 1,
        .size_at = 2,
        .awaits = POLLOUT,
        .piece_count = 1};
    switch (call->orig_rax) {
    case SYS_write:
    case SYS_sendto:
        return true;
    case SYS_recvfrom:
        transfer->awaits = POLLIN;
        return waits_for_all(transfer->arguments[FLAGS_AT]);
    case SYS_writev:
        transfer->number = SYS_write;
        transfer->pieces = (const struct iovec *)call->rsi;
        transfer->piece_count = MIN(call->rdx, IOV_MAX);
        return true;
    case SYS_sendmsg:
        transfer->number = SYS_sendto;
        return describe_message(tracee, transfer);
    case SYS_recvmsg:
        transfer->number = SYS_recvfrom;
        transfer->awaits = POLLIN;
        return describe_message(tracee, transfer);
    case SYS_sendfile:
        transfer->address_at = NOWHERE;
        transfer->size_at = 3;
        return true;
    case SYS_getrandom:
        transfer->address_at = 0;
        transfer->size_at = 1;
        transfer->awaits = 0;
        return true;
    default:
        transfer->awaits = 0;
        return call->orig_rax == SYS_read;
    }
}

static size_t whole_size(const struct tracee *tracee, const struct boot_transfer *transfer)
{
    struct iovec pieces[IOV_MAX] = {{NULL, transfer->arguments[transfer->size_at]}};
    size_t size = 0;

    if (transfer->pieces != NULL && !image_read(tracee->image, (uint64_t)transfer->pieces, pieces,
                                                transfer->piece_count * sizeof *pieces))
        return 0;
    for (size_t i = 0; i < transfer->piece_count; i++)
        size += pieces[i].iov_len;
    return size;
}

/* A write to a file is short for reasons of its own, and so are a datagram and most reads. */
static bool would_be_whole(pid_t tid, const struct boot_transfer *transfer)
{
    if (transfer->number == SYS_getrandom)
        return true;

    g_autofree char *name = g_strdup_printf("fdinfo/%d", (int)transfer->arguments[0]);
    g_autofree char *info = proc_read(tid, name, NULL);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", tid, (int)transfer->arguments[0]);
    bool has_flags = transfer->number == SYS_sendto || transfer->number == SYS_recvfrom;
    const char *flags = strstr(info, FLAGS_LABEL);
    char protocol[NAME_MAX] = "";
    struct stat file;

    if (flags == NULL || stat(path, &file) != 0)
        return false;
    if (transfer->number == SYS_read)
        return S_ISCHR(file.st_mode) && major(file.st_rdev) == MEMORY_DEVICES &&
               minor(file.st_rdev) < KERNEL_LOG_DEVICE;
    if (transfer->number == SYS_recvfrom &&
        (getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) < 0 ||
         (!g_str_has_prefix(protocol, "TCP") && strcmp(protocol, "UNIX-STREAM") != 0)))
        return false;

    /* Into a pipe it moves only what fits. */
    if (transfer->number == SYS_sendfile && !S_ISSOCK(file.st_mode))
        return false;
    return !(strtol(flags + strlen(FLAGS_LABEL), NULL, 8) & O_NONBLOCK) &&
           !(has_flags && transfer->arguments[FLAGS_AT] & MSG_DONTWAIT) && !S_ISREG(file.st_mode) &&
           !S_ISBLK(file.st_mode);
}

bool transfer_is_cut_short(const struct tracee *tracee)
{
    struct boot_transfer transfer;

    return (long)tracee->registers.rax > 0 && describe(tracee, &transfer) &&
           tracee->registers.rax < whole_size(tracee, &transfer) &&
           would_be_whole(tracee->tid, &transfer);
}

/* From here on, the call is the state that the thread goes on with. */
void transfer_finish_later(struct tracee *tracee)
{
    struct user_regs_struct call;
    struct boot_transfer transfer;

    if (tracee->landmarks == NULL || !transfer_is_cut_short(tracee))
        return;
    if (tracee->landmarks->boot != 0 &&
        tracee->registers.rip - tracee->landmarks->boot < BOOT_PAGE) {
        tracee->registers.r8 = true;
        ptrace(PTRACE_SETREGS, tracee->tid, 0, &tracee->registers);
        return;
    }
    if (!tracee_has_room(tracee) || !describe(tracee, &transfer) ||
        tracee_place_boot(tracee) != 0 ||
        !frame_push(tracee, tracee->landmarks->boot, NULL, 0, &call))
        return;
    transfer.result = (size_t *)frame_register_address(tracee->frame, REG_RAX);
    call.rdi = BOOT_FINISH_TRANSFER;
    if (!image_write(tracee->image, call.rsi, &transfer, sizeof transfer) ||
        ptrace(PTRACE_SETREGS, tracee->tid, 0, &call) != 0)
        return;
    ptrace(PTRACE_SETSIGMASK, tracee->tid, sizeof tracee->signal_mask, &tracee->signal_mask);
    tracee->registers = call;
    tracee->is_diverted = false;
}
