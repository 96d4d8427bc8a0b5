/*
 * Reading the program's memory through the kernel, so that a bad pointer cannot fault.
 *
 * A test by the kernel needs no handler for SIGSEGV, which belongs to the program, and so works in
 * any context. ct_safe_read() copies, which is safe even if another thread unmaps the memory
 * meanwhile, but a seccomp filter may deny it, and then nothing can be read. ct_is_readable()
 * cannot be denied, but only tests: it is for memory that stays mapped, such as the caller's own
 * stack.
 */
#include "base/safe_read.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

size_t ct_safe_read(void *buffer, const void *address, size_t size)
{
    /* The kernel promises a partial read only between vectors, so split where a page may end. */
    const size_t smallest_page = 4096;
    size_t first = smallest_page - (uintptr_t)address % smallest_page;
    const struct iovec into = {buffer, size};
    const struct iovec from[] = {
        {(void *)address, first < size ? first : size},
        {(void *)((uintptr_t)address + first), first < size ? size - first : 0},
    };
    ssize_t length = process_vm_readv(gettid(), &into, 1, from, 2, 0);

    return length < 0 ? 0 : (size_t)length;
}

/* The kernel reads the set before it refuses the operation, and no seccomp filter denies this. */
bool ct_is_readable(uintptr_t address)
{
    const int no_operation = -1;

    return syscall(SYS_rt_sigprocmask, no_operation, address, NULL, sizeof(uint64_t)) != 0 &&
           errno == EINVAL;
}
