/*
 * The functions of the C library that --io follows. They are probed there, and not wrapped, since
 * stdio calls them from inside. The command asks for the probes, and the profiler knows them again.
 */
#ifndef CT_IO_H
#define CT_IO_H

#include <stdbool.h>
#include <stdint.h>

#define CT_IO_DOMAIN "libc"

/* How its arguments name the file, and what it does to descriptors. */
enum ct_io_form {
    CT_IO_DESCRIPTOR = 1, /* the first argument */
    CT_IO_COPY,           /* from the descriptor at index to that at other */
    CT_IO_PEER,           /* the first argument, or the socket address at index */
    CT_IO_CONNECT,        /* the same, and the descriptor has a new name */
    CT_IO_ACCEPT,         /* the result, or else the first argument */
    CT_IO_OPEN,           /* the result, or else as the next */
    CT_IO_PATH,           /* the path at index, after a folder's descriptor unless that is 0 */
    CT_IO_CLOSE,

    /* These are not recorded. They give a new meaning to: */
    CT_IO_NEW_RESULT,
    CT_IO_NEW_ARGUMENT, /* at index */
    CT_IO_NEW_PAIR,     /* the two at index */
    CT_IO_NEW_RANGE,
};

enum ct_io_flag {
    CT_IO_READS = 1,
    CT_IO_WRITES = 2,
    CT_IO_MESSAGES = 4, /* its result counts those in the second argument, and not bytes */
    CT_IO_FREES = 8,    /* a descriptor's number */
};

struct ct_io_function {
    const char *name;
    const char *prototype;
    uint8_t form;
    uint8_t flags;
    uint8_t index;
    uint8_t other;
};

/* Ended by one with no name. */
extern const struct ct_io_function ct_io_functions[];

#endif
