/* Loops that call a function of the program itself, and those of libraries. It has no calltap. */
#include "loop.h"
#include "plain.h"

#include <fcntl.h>
#include <unistd.h>

/* It starts with instructions that every tool can move. */
__attribute__((noinline, weak)) int own_function(int left, int right)
{
    return (left * 7 + right) ^ (left >> 3);
}

static int zeros;

static void open_zeros(void)
{
    zeros = open("/dev/zero", O_RDONLY);
}

#define CALLS(name, inner)                          \
    __attribute__((noinline, weak)) void name(void) \
    {                                               \
        inner;                                      \
        BARRIER();                                  \
    }

static void *volatile block;

CALLS(depth_13, free(block = malloc(32)))
CALLS(depth_12, depth_13())
CALLS(depth_11, depth_12())
CALLS(depth_10, depth_11())
CALLS(depth_9, depth_10())
CALLS(depth_8, depth_9())
CALLS(depth_7, depth_8())
CALLS(depth_6, depth_7())
CALLS(depth_5, depth_6())
CALLS(depth_4, depth_5())
CALLS(depth_3, depth_4())

LOOP(deep_allocation, depth_3())
LOOP(small_read, if (read(zeros, &(char){0}, 1) != 1) abort())
LOOP(own_call, own_function(1, 2))
LOOP(library_call, subject_plain(1))

int main(int argc, char **argv)
{
    static const struct loop loops[] = {{"own_call", own_call, NULL},
                                        {"library_call", library_call, NULL},
                                        {"deep_allocation", deep_allocation, NULL},
                                        {"small_read", small_read, open_zeros},
                                        {0}};

    return time_loop(loops, argc, argv);
}
