/* The size of a heap over time, as a small chart. A column has the most that is known of its time.
 */
#include "tools/render/stacks.h"
#include "tools/render/text.h"

#include <string.h>

enum {
    WIDEST = 64,
    NARROWEST = 24,
    HEIGHT = 6,
    LABEL_WIDTH = 10,
    MARGIN = LABEL_WIDTH + 2,
};

#define KNOWN '#'
#define GUESSED ':'

struct chart {
    int width;
    double span_ns;
    double bytes[WIDEST];
    char marks[WIDEST];
};

static int column_at(const struct chart *chart, double ns)
{
    return (int)fmin(fmax(ns / chart->span_ns * chart->width, 0), chart->width - 1);
}

static void raise_columns(struct chart *chart, const struct heap_size *size)
{
    for (int i = column_at(chart, size->from_ns); i <= column_at(chart, size->until_ns); i++) {
        chart->bytes[i] = fmax(chart->bytes[i], size->bytes);
        chart->marks[i] = KNOWN;
    }
}

/* With a straight line between the known columns, in another mark. */
static void fill_gaps(struct chart *chart)
{
    for (int before = 0, after = 1; after < chart->width; after++) {
        if (chart->marks[after] != KNOWN)
            continue;

        double slope = (chart->bytes[after] - chart->bytes[before]) / (after - before);

        for (int i = before + 1; i < after; i++) {
            chart->bytes[i] = chart->bytes[before] + slope * (i - before);
            chart->marks[i] = GUESSED;
        }
        before = after;
    }
}

static void print_bars(const struct chart *chart, bool is_estimate, const struct screen *screen)
{
    double most = 0;

    for (int i = 0; i < chart->width; i++)
        most = fmax(most, chart->bytes[i]);

    g_autofree char *label = stacks_value_text(METRIC_PEAK, most, is_estimate, screen);

    for (int level = HEIGHT; level > 0; level--) {
        char line[WIDEST + 1] = {0};

        for (int i = 0; i < chart->width; i++) {
            double height = chart->bytes[i] / most * HEIGHT;

            if (height >= level - 0.5)
                line[i] = chart->marks[i];
            else
                line[i] = level == 1 && height > 0 ? '.' : ' ';
        }
        fprintf(screen->stream, "%*s |%s\n", LABEL_WIDTH, level == HEIGHT ? label : "",
                g_strchomp(line));
    }
}

static void print_axis(const struct chart *chart, double peak_ns, const struct screen *screen)
{
    g_autofree char *axis = g_strnfill(chart->width, '-');
    g_autofree char *end = g_strchomp(screen_duration(screen, chart->span_ns));
    g_autofree char *peak = g_strchomp(screen_duration(screen, peak_ns));
    g_autofree char *label = g_strconcat("peak at ", peak, NULL);
    int length = (int)strlen(label);
    int last_start = chart->width - (int)strlen(end) - length - 2;
    int start = MAX(MIN(column_at(chart, peak_ns) - length / 2, last_start), 3);

    if (isnan(peak_ns))
        *label = '\0';
    else
        axis[column_at(chart, peak_ns)] = '^';
    fprintf(screen->stream, "%*s +%s\n", LABEL_WIDTH, "0", axis);
    fprintf(screen->stream, "%*s%-*s%-*s  %s\n", MARGIN, "", start, "0",
            length + MAX(last_start - start, 0), label, end);
}

void heap_print_chart(const struct process_heap *heap, const struct screen *screen)
{
    const struct process *process = heap->process;
    int room = screen->width == 0 ? WIDEST : (int)screen->width - MARGIN;
    struct chart chart = {.width = CLAMP(room, NARROWEST, WIDEST),
                          .span_ns = fmax(process->duration_ns, 1)};

    raise_columns(&chart, &(struct heap_size){0, 0, 0});
    raise_columns(&chart,
                  &(struct heap_size){chart.span_ns, chart.span_ns, heap->totals.of[METRIC_LIVE]});
    if (!isnan(heap->peak_ns))
        raise_columns(&chart, &(struct heap_size){heap->peak_ns, heap->peak_ns,
                                                  heap->totals.of[METRIC_PEAK]});
    for (unsigned i = 0; i < heap->sizes->len; i++)
        raise_columns(&chart, &g_array_index(heap->sizes, struct heap_size, i));
    fill_gaps(&chart);
    print_bars(&chart, heap->sample_bytes != 0, screen);
    print_axis(&chart, heap->peak_ns, screen);
    if (memchr(chart.marks, GUESSED, chart.width) != NULL)
        fprintf(screen->stream, "%*s%c is interpolated, where no size was noted\n", MARGIN, "",
                GUESSED);
}
