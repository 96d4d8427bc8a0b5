/* An aligned table that fits a terminal by dropping columns and shortening names. */
#include "tools/render/grid.h"

#include "tools/render/text.h"

enum {
    GAP = 2,
    TEXTS_CHUNK_SIZE = 4096,
    COMFORTABLE_TEXT = 32, /* columns are dropped before text gets narrower than this */
    NARROWEST_TEXT = 12,
    WIDEST_PADDING = 64, /* one long name must not push all other rows off the screen */
};

void screen_print(const struct screen *screen, const char *style, const char *format, ...)
{
    va_list arguments;

    if (screen->has_colour)
        fprintf(screen->stream, "\033[%sm", style);
    va_start(arguments, format);
    vfprintf(screen->stream, format, arguments);
    va_end(arguments);
    if (screen->has_colour)
        fputs("\033[0m", screen->stream);
}

char *screen_duration(const struct screen *screen, double ns)
{
    if (screen->unit_ns == 0 || isnan(ns))
        return text_duration(ns);
    return g_strdup_printf("%.3f %s", ns / screen->unit_ns, screen->unit_name);
}

struct grid *grid_new(const struct column *columns, unsigned count)
{
    struct grid *grid = g_new(struct grid, 1);

    grid->columns = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *columns), columns, count);
    grid->cells = g_ptr_array_new();
    grid->texts = g_string_chunk_new(TEXTS_CHUNK_SIZE);
    for (unsigned i = 0; i < count; i++)
        grid_add(grid, g_strdup(columns[i].title));
    return grid;
}

void grid_insert_column(struct grid *grid, unsigned place, struct column column)
{
    g_array_insert_val(grid->columns, place, column);
    g_ptr_array_insert(grid->cells, (int)place, g_string_chunk_insert(grid->texts, column.title));
}

void grid_add(struct grid *grid, char *text)
{
    g_ptr_array_add(grid->cells, g_string_chunk_insert(grid->texts, text));
    g_free(text);
}

static const struct column *column_at(const struct grid *grid, unsigned index)
{
    return &g_array_index(grid->columns, struct column, index);
}

/* The width of a row if no text is wider than @text_limit. A dropped column has width 0. */
static unsigned row_width(const struct grid *grid, const unsigned *widths, unsigned text_limit)
{
    unsigned total = 0;

    for (unsigned i = 0; i < grid->columns->len; i++) {
        if (widths[i] > 0)
            total += GAP + (column_at(grid, i)->is_text ? MIN(widths[i], text_limit) : widths[i]);
    }
    return total - GAP;
}

static bool drop_a_column(const struct grid *grid, unsigned *widths)
{
    unsigned *chosen = NULL;
    int highest_turn = 0;

    for (unsigned i = 0; i < grid->columns->len; i++) {
        if (widths[i] > 0 && column_at(grid, i)->drop_turn > highest_turn) {
            highest_turn = column_at(grid, i)->drop_turn;
            chosen = &widths[i];
        }
    }
    if (chosen != NULL)
        *chosen = 0;
    return chosen != NULL;
}

static void fit(const struct grid *grid, unsigned *widths, unsigned screen_width)
{
    unsigned text_limit = screen_width == 0 ? WIDEST_PADDING : screen_width;

    if (screen_width != 0) {
        while (row_width(grid, widths, COMFORTABLE_TEXT) > screen_width &&
               drop_a_column(grid, widths))
            ;
        while (text_limit > NARROWEST_TEXT && row_width(grid, widths, text_limit) > screen_width)
            text_limit--;
    }
    for (unsigned i = 0; i < grid->columns->len; i++) {
        if (column_at(grid, i)->is_text)
            widths[i] = MIN(widths[i], text_limit);
    }
}

static char *format_row(const struct grid *grid, char *const *cells, const unsigned *widths,
                        bool may_shorten)
{
    GString *line = g_string_new(NULL);

    for (unsigned i = 0; i < grid->columns->len; i++) {
        if (widths[i] == 0)
            continue;

        g_autofree char *text = text_shorten(cells[i], may_shorten ? widths[i] : G_MAXUINT);
        int padding = (int)(widths[i] - MIN(widths[i], text_width(text)));

        if (column_at(grid, i)->is_text)
            g_string_append_printf(line, "%s%*s", text, padding + GAP, "");
        else
            g_string_append_printf(line, "%*s%s%*s", padding, "", text, GAP, "");
    }
    return g_strchomp(g_string_free(line, FALSE));
}

void grid_print(struct grid *grid, const struct screen *screen)
{
    unsigned count = grid->columns->len;
    g_autofree unsigned *widths = g_new0(unsigned, count);

    for (unsigned i = 0; i < grid->cells->len; i++)
        widths[i % count] = MAX(widths[i % count], text_width(grid->cells->pdata[i]));
    fit(grid, widths, screen->width);
    for (unsigned i = 0; i + count <= grid->cells->len; i += count) {
        g_autofree char *line =
            format_row(grid, (char **)&grid->cells->pdata[i], widths, screen->width != 0);

        if (i == 0)
            screen_print(screen, STYLE_BOLD, "%s", line);
        else
            fputs(line, screen->stream);
        fputc('\n', screen->stream);
    }
    g_array_unref(grid->columns);
    g_ptr_array_unref(grid->cells);
    g_string_chunk_free(grid->texts);
    g_free(grid);
}
