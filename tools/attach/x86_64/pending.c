/*
 * A sample that has come due on a thread while it was stopped or borrowed.
 *
 * Its handler would end the wait that the thread is about to go on with, with EINTR. So the signal
 * is taken away. The sampler loses nothing, since it weighs each sample by its clocks.
 */
#include "tools/attach/refusal.h"
#include "tools/attach/x86_64/tracee.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>

#define LIBRARY "libcalltap.so"
#define BLOCKED_LABEL "\nSigBlk:"

enum {
    MOST_PENDING = 8,
};

static bool is_ours(const struct mapping *mapping)
{
    return mapping != NULL && strstr(mapping->path, LIBRARY) != NULL;
}

/* As the sampler's handler tells them. */
bool signal_is_sample(const struct tracee *tracee, const siginfo_t *signal)
{
    if (signal->si_signo != SIGURG && signal->si_signo != SIGWINCH)
        return false;
    if (signal->si_code == SI_TIMER)
        return is_ours(image_mapping_at(tracee->image, (uintptr_t)signal->si_value.sival_ptr));
    return signal->si_code == POLL_IN && image_calltap(tracee->image) != NULL;
}

static bool is_blocked(pid_t tid, int number)
{
    g_autofree char *status = proc_read(tid, "status", NULL);
    const char *label = strstr(status, BLOCKED_LABEL);

    return label == NULL ||
           g_ascii_strtoull(label + strlen(BLOCKED_LABEL), NULL, 16) >> (number - 1) & 1;
}

bool sample_is_pending(const struct tracee *tracee)
{
    siginfo_t pending[MOST_PENDING];
    long count = ptrace(PTRACE_PEEKSIGINFO, tracee->tid,
                        &(struct __ptrace_peeksiginfo_args){.nr = MOST_PENDING}, pending);

    for (long i = 0; i < count; i++) {
        if (signal_is_sample(tracee, &pending[i]))
            return !is_blocked(tracee->tid, pending[i].si_signo);
    }
    return false;
}
