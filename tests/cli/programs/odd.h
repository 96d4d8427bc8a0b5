/* A library with each kind of declaration that a wrapper must get right. */
#ifndef TEST_ODD_H
#define TEST_ODD_H

#include <stdarg.h>
#include <stddef.h>

enum odd_colour {
    ODD_RED = -1,
    ODD_GREEN = 7
};

struct odd_point {
    double x, y, z;
};

int odd_leaf(int);
int odd_calls_leaf(int value);
int odd_jumps_to_leaf(int value);
int odd_versioned(void);
int odd_macro(int value);
#define odd_macro(value) ((value) > 0 ? odd_macro(value) : 0)

enum odd_colour odd_flip(enum odd_colour colour);
struct odd_point odd_scale(struct odd_point point, float factor);
int odd_sum(size_t count, const int values[count], int (*map)(int));
int odd_format(char *restrict text, size_t size, const char *restrict format, ...);
int odd_vformat(char *restrict text, size_t size, const char *restrict format, va_list list);
double odd_pick(int has_number, ...);
int odd_fill(const char *unterminated, int length, char *buffer, long *result);
_Noreturn void odd_quit(int status);

int odd_unexported(void);
int odd_unlisted();

#endif
