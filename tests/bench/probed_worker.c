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

LOOP(small_read, if (read(zeros, &(char){0}, 1) != 1) abort())
LOOP(own_call, own_function(1, 2))
LOOP(library_call, subject_plain(1))

int main(int argc, char **argv)
{
    static const struct loop loops[] = {{"own_call", own_call, NULL},
                                        {"library_call", library_call, NULL},
                                        {"small_read", small_read, open_zeros},
                                        {0}};

    return time_loop(loops, argc, argv);
}
