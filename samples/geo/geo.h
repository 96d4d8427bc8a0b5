/* A small library in C89 that knows nothing of calltap. It gets a layer with no edit. */
#ifndef GEO_H
#define GEO_H

#include <stddef.h>

#ifdef GEO_STATIC
#define GEO_API
#else
#define GEO_API __attribute__((visibility("default")))
#endif

enum geo_shape {
    GEO_SQUARE,
    GEO_TRIANGLE
};

struct geo_size {
    double width;
    double height;
};

typedef double geo_visitor(struct geo_size size);

/* Return 0, or -1 if the @length bytes of @name are no shape's. */
GEO_API int geo_parse(const char *name, size_t length, enum geo_shape *shape);

GEO_API double geo_area(enum geo_shape shape, struct geo_size size);
GEO_API double geo_square_area(double side);

/* What @visit makes of a square. */
GEO_API double geo_visit(double side, geo_visitor *visit);

/* The sum of @count doubles. */
GEO_API double geo_sum(int count, ...);

static __inline__ double geo_half(double value)
{
    return value / 2;
}

#endif
