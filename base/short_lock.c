/* Waiting for a short lock. */
#include "base/short_lock.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    SPINS = 2000,
    NAP_NS = 50000,
    MOST_NAPS = 10000, /* counted and not timed, since the whole process may be stopped meanwhile */
};

/* A futex is the one way to sleep that no seccomp filter forbids. */
CT_COLD bool ct_short_lock_wait(struct ct_short_lock *lock)
{
    for (unsigned round = 0;; round++) {
        unsigned state = ct_load_relaxed(lock->state);

        if (state == CT_SHORT_LOCK_FREE && ct_short_lock_try(lock))
            return true;
        if (state == CT_SHORT_LOCK_STUCK)
            return false;
        if (state == CT_SHORT_LOCK_HELD && round >= SPINS + MOST_NAPS)
            atomic_compare_exchange_strong(&lock->state, &state, CT_SHORT_LOCK_STUCK);
        else if (round >= SPINS)
            syscall(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, CT_SHORT_LOCK_HELD,
                    &(struct timespec){.tv_nsec = NAP_NS});
    }
}
