/* The library of odd.h. It is linked with a version script for ODD_1 and ODD_2. */
#include "odd.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int odd_leaf(int value)
{
    return value + 1;
}

int odd_calls_leaf(int value)
{
    return 2 * odd_leaf(value);
}

int odd_jumps_to_leaf(int value)
{
    return odd_leaf(value);
}

__asm__(".symver versioned_old, odd_versioned@ODD_1");
int versioned_old(void)
{
    return 1;
}

__asm__(".symver versioned_new, odd_versioned@@ODD_2");
int versioned_new(void)
{
    return 2;
}

int(odd_macro)(int value)
{
    return -value;
}

enum odd_colour odd_flip(enum odd_colour colour)
{
    return colour == ODD_RED ? ODD_GREEN : ODD_RED;
}

struct odd_point odd_scale(struct odd_point point, float factor)
{
    point.z *= factor;
    return point;
}

int odd_sum(size_t count, const int values[count], int (*map)(int))
{
    return map(values[0]) + map(values[count - 1]);
}

int odd_vformat(char *restrict text, size_t size, const char *restrict format, va_list list)
{
    return vsnprintf(text, size, format, list);
}

int odd_format(char *restrict text, size_t size, const char *restrict format, ...)
{
    va_list list;

    va_start(list, format);
    int length = odd_vformat(text, size, format, list);
    va_end(list);
    return length;
}

double odd_pick(int has_number, ...)
{
    va_list list;

    va_start(list, has_number);
    double number = has_number ? va_arg(list, double) : 0;
    va_end(list);
    return number;
}

int odd_fill(const char *unterminated, int length, char *buffer, long *result)
{
    errno = EDOM;
    if (length == 0)
        return -1;
    memcpy(buffer, unterminated, length);
    *result = -5;
    return length;
}

void odd_quit(int status)
{
    exit(status);
}

int odd_unlisted(void)
{
    return 0;
}
