/* Keeping the registry usable in the children of fork() and clone(). */
#ifndef CT_FORK_H
#define CT_FORK_H

#include "base/tls.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __x86_64__
#define CT_LARGEST_PAGE 4096
#else
#define CT_LARGEST_PAGE 65536
#endif

/* The kernel zeroes this page in every child that has a copy of our memory. */
struct ct_process_page {
    _Alignas(CT_LARGEST_PAGE) _Atomic uintptr_t fast_path_mask; /* all ones, or 0 */
    atomic_bool is_set_up;
    atomic_bool is_catching_up;
    atomic_bool has_shared_tls;    /* a child of clone() runs on the TLS of one of our threads */
    _Atomic uint64_t missed_calls; /* by a child's later threads, before it was set up */
};

extern struct ct_process_page ct_process_page __attribute__((visibility("hidden")));

/* Whether the caller is certainly a thread of the process that the registry knows. */
CT_ALWAYS_INLINE bool ct_fork_allows_fast_path(void)
{
    return (ct_tls_word() & ct_load_relaxed(ct_process_page.fast_path_mask)) != 0;
}

/* The same without doubt, and after ct_fork_catch_up(). If false, TLS and errno may be unusable. */
bool ct_fork_admits_caller(void);

/* In a child that ran no fork handlers, do their work now if that is safe. */
void ct_fork_catch_up(void);

/* Whether this process has forked or started another, or is known to be traced beside others. */
extern atomic_bool ct_is_one_of_several;

void ct_fork_init(void);

#endif
