/* Doing what must not be cut short, whatever becomes of the command. */
#ifndef ATTACH_HELPER_H
#define ATTACH_HELPER_H

#include <stdbool.h>

/*
 * Run @function in a process of its own, which shares the command's memory and descriptors, and
 * wait for it. Its end lets go of every thread that it traces. False with errno if it cannot start.
 */
bool helper_run(void (*function)(void *data), void *data);

#endif
