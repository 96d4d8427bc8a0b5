/* record --repeat: running a program several times, one run after the other. */
#ifndef CLI_REPEAT_H
#define CLI_REPEAT_H

/* Call @run, which becomes the program, in @count children. Return the last one's status. */
int repeat(unsigned count, int (*run)(void *data), void *data);

#endif
