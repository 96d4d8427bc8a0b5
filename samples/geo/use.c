/* A user of geo.h. */
#include "geo.h"

#include <stdio.h>

static double triangle_in(struct geo_size size)
{
    return geo_area(GEO_TRIANGLE, size);
}

int main(void)
{
    enum geo_shape shape;
    int status = geo_parse("square or not", 6, &shape);
    double square = geo_square_area(3);

    printf("%g\n", geo_sum(2, square, geo_visit(4, triangle_in)));
    return status;
}
