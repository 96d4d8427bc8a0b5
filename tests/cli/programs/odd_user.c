/* Calls each function of odd.h, and prints what it gets. */
#include "odd.h"

#include <stdio.h>

int old_versioned(void);
__asm__(".symver old_versioned, odd_versioned@ODD_1");

static int through_library(int value)
{
    return 10 * odd_leaf(value);
}

int main(void)
{
    char text[16] = "";
    long result = 0;

    printf("%d\n", odd_calls_leaf(1));
    printf("%d\n", odd_jumps_to_leaf(1));
    printf("%d\n", old_versioned());
    printf("%d\n", odd_versioned());
    printf("%d\n", odd_macro(3));
    printf("%d\n", odd_flip(ODD_RED));
    printf("%g\n", odd_scale((struct odd_point){0, 0, 2}, 1.5F).z);
    printf("%d\n", odd_sum(2, (int[]){1, 2}, through_library));
    printf("%g\n", odd_pick(1, 2.5));
    odd_format(text, sizeof text, "%d %.1f", 1, 2.5);
    odd_fill("abcdef", 2, text, &result);
    odd_fill("abcdef", 0, text, &result);
    printf("%s %ld\n", text, result);
    odd_quit(3);
}
