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
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>
#include <sys/xattr.h>

#define FLAGS_LABEL "flags:"

/* False for any other system call. */
static bool describe(const struct tracee *tracee, struct boot_transfer *transfer)
{
    const struct user_regs_struct *call = &tracee->registers;
    struct msghdr message = {.msg_iov = (struct iovec *)call->rsi, .msg_iovlen = call->rdx};

    *transfer = (struct boot_transfer){.number = (long)call->orig_rax,
                                       .fd = (int)call->rdi,
                                       .whole = {(void *)call->rsi, call->rdx},
                                       .piece_count = 1};
    switch (call->orig_rax) {
    case SYS_write:
        return true;
    case SYS_sendto:
    case SYS_recvfrom:
        transfer->flags = (int)call->r10;
        return call->orig_rax == SYS_sendto ||
               (transfer->flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
    case SYS_writev:
        transfer->number = SYS_write;
        break;
    case SYS_sendmsg:
        transfer->number = SYS_sendto;
        transfer->flags = (int)call->rdx;
        if (!image_read(tracee->image, call->rsi, &message, sizeof message))
            return false;
        break;
    default:
        return false;
    }
    transfer->pieces = message.msg_iov;
    transfer->piece_count = MIN(message.msg_iovlen, IOV_MAX);
    return true;
}

static size_t whole_size(const struct tracee *tracee, const struct boot_transfer *transfer)
{
    struct iovec pieces[IOV_MAX] = {transfer->whole};
    size_t size = 0;

    if (transfer->pieces != NULL && !image_read(tracee->image, (uint64_t)transfer->pieces, pieces,
                                                transfer->piece_count * sizeof *pieces))
        return 0;
    for (size_t i = 0; i < transfer->piece_count; i++)
        size += pieces[i].iov_len;
    return size;
}

/* A write to a file is short for reasons of its own, and so is a datagram. */
static bool blocks(pid_t tid, const struct boot_transfer *transfer)
{
    g_autofree char *name = g_strdup_printf("fdinfo/%ld", transfer->fd);
    g_autofree char *info = proc_read(tid, name, NULL);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%ld", tid, transfer->fd);
    const char *flags = strstr(info, FLAGS_LABEL);
    char protocol[NAME_MAX] = "";
    struct stat file;

    if (transfer->number == SYS_recvfrom &&
        (getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) < 0 ||
         (!g_str_has_prefix(protocol, "TCP") && strcmp(protocol, "UNIX-STREAM") != 0)))
        return false;
    return flags != NULL && !(strtol(flags + strlen(FLAGS_LABEL), NULL, 8) & O_NONBLOCK) &&
           !(transfer->flags & MSG_DONTWAIT) && stat(path, &file) == 0 && !S_ISREG(file.st_mode) &&
           !S_ISBLK(file.st_mode);
}

bool transfer_is_cut_short(const struct tracee *tracee)
{
    struct boot_transfer transfer;

    return (long)tracee->registers.rax > 0 && describe(tracee, &transfer) &&
           tracee->registers.rax < whole_size(tracee, &transfer) && blocks(tracee->tid, &transfer);
}

/* From here on, the call is the state that the thread goes on with. */
void transfer_finish_later(struct tracee *tracee)
{
    struct user_regs_struct call;
    struct boot_transfer transfer;

    if (tracee->landmarks == NULL || !transfer_is_cut_short(tracee) || !tracee_has_room(tracee) ||
        !describe(tracee, &transfer) || tracee_place_boot(tracee) != 0 ||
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
