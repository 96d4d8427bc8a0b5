/*
 * The functions of the C library in which a thread can wait. They are probed there, and not
 * wrapped, since sleep(), stdio and many others call them from inside. The command asks for the
 * probes, and the tracer knows them again.
 */
#ifndef CT_FORMAT_WAITS_H
#define CT_FORMAT_WAITS_H

#define CT_WAITS_DOMAIN "libc"

/* How to tell beforehand that a call may wait. */
enum ct_wait_test {
    CT_WAITS_ALWAYS,
    CT_WAITS_IF_MUTEX_HELD,
    CT_WAITS_IF_WRITTEN,
    CT_WAITS_IF_READ_OR_WRITTEN,
    CT_WAITS_BY_NUMBER,
};

struct ct_waiting_function {
    const char *name;
    enum ct_wait_test test;
};

/* Ended by one with no name. */
extern const struct ct_waiting_function ct_waiting_functions[];

#endif
