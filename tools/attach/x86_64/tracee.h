/* One thread of another process, stopped with ptrace(). Only a helper may use this. */
#ifndef ATTACH_TRACEE_H
#define ATTACH_TRACEE_H

#include "tools/attach/image.h"

#include <signal.h>
#include <sys/uio.h>
#include <sys/user.h>

enum {
    MOST_XSAVE = 16384,
};

/* What is found in the process once, before a thread is stopped. */
struct landmarks {
    uint64_t restorer;    /* to which a signal handler returns */
    uint64_t system_call; /* a syscall instruction, and then a ret */
    uint64_t boot;        /* 0 until a thread has mapped it */
};

struct tracee {
    pid_t tid;
    const struct image *image;
    struct landmarks *landmarks;
    bool is_stopped;
    bool is_in_group_stop;
    struct user_regs_struct registers; /* with which it goes on */

    /* While it runs a call of ours. */
    bool is_diverted;
    bool is_leaving_frame; /* it stands at the start of rt_sigreturn() */
    uint64_t frame;
    uint64_t signal_mask;
    struct iovec xsave;
};

/* False if the C library does not have them. */
bool landmarks_find(const struct image *image, struct landmarks *landmarks);

/* Ask it to stop. Return 0, or an errno. */
int tracee_interrupt(struct tracee *tracee);

/* False if it has ended, or at the @deadline, which is in microseconds of the monotonic clock. */
bool tracee_await_stop(struct tracee *tracee, int64_t deadline);

/* Whether it was waiting in a system call, which will go on. */
bool tracee_was_waiting(const struct tracee *tracee);

/* Whether it is on its own stack, with room for a call of ours. */
bool tracee_has_room(const struct tracee *tracee);

/* Its stack from its stack pointer up, as far as is of use, and at most 1 MiB. */
GBytes *tracee_read_stack(const struct tracee *tracee);

/* Have it go on at @address instead. */
void tracee_move(struct tracee *tracee, uint64_t address);

/* Have it map the boot code, unless that is there. Return 0, or an errno. */
int tracee_place_boot(struct tracee *tracee);

/* Have it run that for @job with a copy of @data, and copy it back. After this it can only be
 * released. */
bool tracee_call_boot(struct tracee *tracee, int job, void *data, size_t size);

/* Let it go on as if it had never been stopped. */
void tracee_release(struct tracee *tracee);

/* transfer.c: whether the stop has cut a blocking transfer short; and arranging for the rest. */
bool transfer_is_cut_short(const struct tracee *tracee);
void transfer_finish_later(struct tracee *tracee);

/*
 * frame.c: write @data and a signal frame with its state below its stack pointer, and fill in
 * @call to run the code at @address on top of them. False if its memory cannot be written.
 */
bool frame_push(struct tracee *tracee, uint64_t address, const void *data, size_t size,
                struct user_regs_struct *call);
uint64_t frame_data_address(const struct tracee *tracee);

/* Take its general registers from the frame at @frame. */
bool frame_unwind(struct tracee *tracee, uint64_t frame);

/* Where the frame at @frame has the register with this number of <sys/ucontext.h>. */
uint64_t frame_register_address(uint64_t frame, int number);

/* pending.c: whether one of the sampler's signals will reach the thread as soon as it goes on. */
bool sample_is_pending(const struct tracee *tracee);
bool signal_is_sample(const struct tracee *tracee, const siginfo_t *signal);

#endif
