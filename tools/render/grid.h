/* An aligned table that fits a terminal by dropping columns and shortening names. */
#ifndef RENDER_GRID_H
#define RENDER_GRID_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Where text goes, and what may be done there. */
struct screen {
    FILE *stream;
    unsigned width; /* 0 for no limit */
    bool has_colour;
    double unit_ns; /* of all times, or 0 for the unit that suits each */
    const char *unit_name;
};

struct column {
    const char *title;
    bool is_text;  /* aligned left, and may be shortened */
    int drop_turn; /* columns with the highest go first; 0 stays */
};

struct grid {
    GArray *columns;
    GPtrArray *cells;
    GStringChunk *texts; /* of those */
};

struct grid *grid_new(const struct column *columns, unsigned count);

/* Before the first cell. */
void grid_insert_column(struct grid *grid, unsigned place, struct column column);

/* Take over @text as the next cell, row by row. It must be printable. */
void grid_add(struct grid *grid, char *text);

/* Print and free @grid. */
void grid_print(struct grid *grid, const struct screen *screen);

/* A time in the screen's unit, for the caller to free. */
char *screen_duration(const struct screen *screen, double ns);

#define STYLE_BOLD "1"
#define STYLE_DIM "2"
#define STYLE_WARNING "33"

/* Print in @style, if the screen has colour. */
void screen_print(const struct screen *screen, const char *style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#endif
