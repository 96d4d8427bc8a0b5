/*
 * libcalltap's own syscall(), which its version script keeps to itself.
 *
 * That of the C library is probed, to see programs wait on futexes. calltap's own system calls must
 * not pass through that probe: the sampler makes them in its signal handler, on a stack of its own.
 */
#include <errno.h>
#include <stdarg.h>
#include <unistd.h>

enum {
    ARGUMENTS = 6,
    LARGEST_ERRNO = 4095,
};

static long enter_kernel(long number, const long arguments[ARGUMENTS])
{
#if defined(__x86_64__)
    register long fourth __asm__("r10") = arguments[3];
    register long fifth __asm__("r8") = arguments[4];
    register long sixth __asm__("r9") = arguments[5];

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth),
                       "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long call __asm__("x8") = number;
    register long first __asm__("x0") = arguments[0];
    register long second __asm__("x1") = arguments[1];
    register long third __asm__("x2") = arguments[2];
    register long fourth __asm__("x3") = arguments[3];
    register long fifth __asm__("x4") = arguments[4];
    register long sixth __asm__("x5") = arguments[5];

    __asm__ volatile("svc 0"
                     : "+r"(first)
                     : "r"(call), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "memory");
    return first;
#endif
}

/* As in the C library, it takes six arguments whether or not they were given. */
__attribute__((noinline, no_sanitize("address"))) long syscall(long number, ...)
{
    long arguments[ARGUMENTS];
    va_list given;

    va_start(given, number);
    for (int i = 0; i < ARGUMENTS; i++)
        arguments[i] = va_arg(given, long);
    va_end(given);

    long result = enter_kernel(number, arguments);

    if (result >= 0 || result < -LARGEST_ERRNO)
        return result;
    errno = (int)-result;
    return -1;
}
