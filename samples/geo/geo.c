/* The library of geo.h. */
#include "geo.h"

#include <stdarg.h>
#include <string.h>

static int is_word(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

int geo_parse(const char *name, size_t length, enum geo_shape *shape)
{
    if (is_word(name, length, "square"))
        *shape = GEO_SQUARE;
    else if (is_word(name, length, "triangle"))
        *shape = GEO_TRIANGLE;
    else
        return -1;
    return 0;
}

double geo_area(enum geo_shape shape, struct geo_size size)
{
    double box = size.width * size.height;

    return shape == GEO_TRIANGLE ? geo_half(box) : box;
}

static struct geo_size square(double side)
{
    struct geo_size size;

    size.width = side;
    size.height = side;
    return size;
}

double geo_square_area(double side)
{
    return geo_area(GEO_SQUARE, square(side));
}

double geo_visit(double side, geo_visitor *visit)
{
    return visit(square(side));
}

double geo_sum(int count, ...)
{
    double sum = 0;
    va_list values;

    va_start(values, count);
    while (count-- > 0)
        sum += va_arg(values, double);
    va_end(values);
    return sum;
}
