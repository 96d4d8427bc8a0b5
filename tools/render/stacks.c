/* What the tables of the heap and of locks share: values, and stacks with a frame on each line. */
#include "tools/render/stacks.h"

#include "tools/render/metrics.h"
#include "tools/render/paths.h"
#include "tools/render/text.h"

#include <string.h>

enum {
    FRAME_COLUMNS = 2,
    LONG_NAME = 60,
    MOST_FRAMES = 24, /* that are shown to tell two stacks apart */
    COMPARED_ROWS = 20,
};

char *stacks_value_text(enum stack_metric metric, double value, bool is_estimate,
                        const struct screen *screen)
{
    g_autofree char *text = metric_text(&stack_metrics[metric].metric, value, screen);

    return g_strconcat(is_estimate ? "~" : "", text, NULL);
}

unsigned stacks_limit(const struct summary *summary, unsigned usual)
{
    return summary->options.threshold > 0 ? usual : G_MAXUINT;
}

static double sum_from(const GArray *rows, unsigned first, enum stack_metric metric)
{
    double sum = 0;

    for (unsigned i = first; i < rows->len; i++)
        sum += g_array_index(rows, struct stack_row, i).values.of[metric];
    return sum;
}

unsigned stacks_count_shown(const struct summary *summary, const GArray *ranked,
                            enum stack_metric metric, unsigned most)
{
    double least = sum_from(ranked, 0, metric) * summary->options.threshold / 100;
    unsigned count = 0;

    while (count < MIN(ranked->len, most) &&
           g_array_index(ranked, struct stack_row, count).values.of[metric] >= least)
        count++;
    return count;
}

double stacks_print_rest(const GArray *ranked, unsigned shown, enum stack_metric metric,
                         bool is_estimate, const struct screen *screen)
{
    double rest = sum_from(ranked, shown, metric);
    double share = rest > 0 ? rest / sum_from(ranked, 0, metric) : 0;
    g_autofree char *count = text_count(ranked->len - shown);
    g_autofree char *value = g_strchomp(stacks_value_text(metric, rest, is_estimate, screen));

    if (shown < ranked->len)
        fprintf(screen->stream, "and %s more %s, with %s (%.1f%%); --threshold 0 shows all\n",
                count, ranked->len - shown == 1 ? "stack" : "stacks", value, 100 * share);
    return share;
}

static void start_further_row(struct grid *grid)
{
    for (unsigned i = FRAME_COLUMNS; i < grid->columns->len; i++)
        grid_add(grid, g_strdup(""));
}

/* Of a chain of calls inside C++'s library, only the one that the program made tells anything. */
static bool is_library_detail(const struct stack *stack)
{
    return stack->caller != NULL && place_is_in_cxx_library(stack->place) &&
           place_is_in_cxx_library(stack->caller->place);
}

/* With "<...>" for the arguments of templates. A name whose brackets do not pair stays whole. */
static char *abbreviate(const char *name)
{
    g_autoptr(GString) brief = g_string_new(NULL);
    unsigned depth = 0;

    for (const char *at = name; *at != '\0'; at++) {
        bool follows_word = at > name && (g_ascii_isalnum(at[-1]) || at[-1] == '_');

        if (depth > 0) {
            depth += (*at == '<') - (*at == '>');
        } else if (*at == '<' && follows_word && !g_str_has_suffix(brief->str, "operator")) {
            depth = 1;
            g_string_append(brief, "<...>");
        } else {
            g_string_append_c(brief, *at);
        }
    }
    return g_strdup(depth == 0 ? brief->str : name);
}

/* With "(...)" for the parameters too, where that is needed and they are simple. */
static char *shorten_name(const char *name)
{
    if (strlen(name) <= LONG_NAME)
        return g_strdup(name);

    g_autofree char *brief = abbreviate(name);
    const char *opening = strrchr(brief, '(');
    const char *closing = opening != NULL ? strchr(opening, ')') : NULL;

    if (strlen(brief) <= LONG_NAME || closing == NULL || closing != strrchr(brief, ')') ||
        closing == opening + 1 || (opening > brief && opening[-1] == ')'))
        return g_steal_pointer(&brief);
    return g_strdup_printf("%.*s(...%s", (int)(opening - brief), brief, closing);
}

void stacks_add_frames(struct grid *grid, const struct stack_row *row, unsigned most)
{
    const struct stack *stack = row->stack;
    uint64_t mixed_lines = row->mixed_lines;
    bool is_brief = most != G_MAXUINT;
    unsigned shown = 0;

    for (; stack != NULL && (shown < most || stack->depth == 1);
         stack = stack->caller, mixed_lines >>= 1) {
        if (is_brief && is_library_detail(stack))
            continue;

        g_autofree char *label = function_label(stack->place->function);
        g_autofree char *brief = is_brief ? shorten_name(label) : NULL;
        g_autofree char *name = text_printable(brief ?: label);
        g_autofree char *location = paths_location(stack->place);

        if (shown++ > 0)
            start_further_row(grid);
        grid_add(grid, g_strconcat(shown > 1 ? "  " : "", name, NULL));
        grid_add(grid, g_strconcat(location, mixed_lines & 1 ? " and more" : "", NULL));
    }
    if (stack != NULL) {
        start_further_row(grid);
        grid_add(grid, g_strdup_printf("  ... %u more frames", stack->depth));
        grid_add(grid, g_strdup(""));
    }
}

static unsigned count_common_frames(const struct stack *left, const struct stack *right)
{
    unsigned count = 0;

    for (; left != NULL && right != NULL && count < MOST_FRAMES; count++) {
        if (left->place->function != right->place->function)
            break;
        left = left->caller;
        right = right->caller;
    }
    return count;
}

unsigned stacks_frames_to_show(const struct summary *summary, const GArray *rows, unsigned count,
                               unsigned index)
{
    const struct stack *own = g_array_index(rows, struct stack_row, index).stack;
    unsigned most = stacks_limit(summary, LISTED_FRAMES);

    for (unsigned i = 0; i < MIN(count, COMPARED_ROWS); i++) {
        unsigned common = count_common_frames(own, g_array_index(rows, struct stack_row, i).stack);

        if (i != index)
            most = MAX(most, common + 1);
    }
    return most;
}

static char *title_of(const struct section *section, enum measure measure)
{
    if (measure == MEASURE_LOCKS)
        return g_strdup("Locks");

    const struct heap *heap = section->heap;
    GString *title = g_string_new("Heap");
    g_autofree char *samples = text_number(heap->totals.of[METRIC_SAMPLES]);

    if (heap->late_count == heap->processes->len)
        g_string_append(title, " allocated during the recording");
    if (heap->sample_bytes != 0)
        g_string_append_printf(title, ", estimated from %s samples", samples);
    return g_string_free(title, FALSE);
}

void stacks_print_profile(const struct summary *summary, const struct profile *profile,
                          const char *title, const struct screen *screen)
{
    bool is_empty = profile->paths->len == 1;

    screen_print(screen, STYLE_BOLD, "%s, by %s:", title, profile->metric->name);
    fputs(is_empty ? " no stack has any.\n" : "\n", screen->stream);
    if (!is_empty)
        paths_print_profile(summary, profile, screen);
}

static bool is_shown(const struct summary *summary, const struct section *section,
                     enum measure measure)
{
    if (summary->options.view == VIEW_FLAT)
        return section_stack_rows(section, measure) != NULL;
    return section->profiles[measure] != NULL;
}

bool stacks_are_shown(const struct summary *summary, const struct section *section)
{
    return is_shown(summary, section, MEASURE_HEAP) || is_shown(summary, section, MEASURE_LOCKS);
}

void stacks_print_section(const struct summary *summary, const struct section *section,
                          bool follows_others, const struct screen *screen)
{
    bool is_flat = summary->options.view == VIEW_FLAT;

    for (enum measure measure = MEASURE_HEAP; measure < MEASURE_COUNT; measure++) {
        if (!is_shown(summary, section, measure))
            continue;

        g_autofree char *title = title_of(section, measure);

        if (follows_others)
            fputc('\n', screen->stream);
        follows_others = true;
        if (is_flat && measure == MEASURE_HEAP)
            heap_print(summary, section->heap, title, screen);
        else if (is_flat)
            locks_print(summary, section->locks, screen);
        if (is_flat && section_has_paths(section, measure))
            fputc('\n', screen->stream);
        if (!is_flat || section_has_paths(section, measure))
            stacks_print_profile(summary, section->profiles[measure], title, screen);
    }
}
