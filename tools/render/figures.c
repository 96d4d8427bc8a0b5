/* The columns that only some sites have. */
#include "tools/render/figures.h"

#include "base/expression.h"
#include "tools/render/text.h"

#define OTHER_KEYS "(other keys)"

double figure_of(const struct totals *totals, enum figure figure)
{
    if (figure == FIGURE_ERRORS)
        return totals->counted & CT_COUNTED_ERRORS ? (double)totals->errors : NAN;
    if (figure == FIGURE_BYTES)
        return totals->counted & CT_COUNTED_BYTES ? (double)totals->bytes : NAN;

    /* A counter's values are levels, whose sum means nothing. */
    if (totals->site != NULL && totals->site->kind == CALLTAP_KIND_COUNTER)
        return NAN;
    return sum_value(&totals->sum);
}

unsigned figures_of(const struct totals *totals)
{
    unsigned figures = 0;

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        figures |= (unsigned)!isnan(figure_of(totals, figure)) << figure;
    return figures;
}

char *figure_text(enum figure figure, double value)
{
    return figure == FIGURE_BYTES && !isnan(value) ? text_size(value) : text_number(value);
}

void figures_insert_columns(struct grid *grid, unsigned place, unsigned figures, const char *suffix,
                            int kept)
{
    static const char *const names[] = {"ERRORS", "BYTES", "SUM"};

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        g_autofree char *title = g_strconcat(names[figure], suffix, NULL);

        if (figures >> figure & 1)
            grid_insert_column(grid, place++,
                               (struct column){g_intern_string(title), false,
                                               figure != FIGURE_SUM && (int)figure != kept});
    }
}

void figures_add(struct grid *grid, unsigned figures, const struct totals *totals)
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (figures >> figure & 1)
            grid_add(grid, figure_text(figure, figure_of(totals, figure)));
    }
}

GStrv key_names(const struct summary *summary)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    struct ct_span rest =
        summary->asked.groups != NULL ? ct_span_of(summary->asked.groups) : (struct ct_span){0};

    if (summary->asked.has_files)
        g_strv_builder_add(names, "file");
    for (struct ct_span text; ct_expression_next(&rest, &text);) {
        g_autofree char *name = g_strndup(text.start, ct_span_length(text));

        g_strv_builder_add(names, g_strstrip(name));
    }
    return g_strv_builder_end(names);
}

static char *name_files(const struct group *group)
{
    if (group->file_count == 0)
        return g_strdup("-");
    return group->file_count == 1 ? g_strdup(group->key[0])
                                  : g_strconcat(group->key[0], " -> ", group->key[1], NULL);
}

GStrv key_texts(const struct summary *summary, const struct group *group)
{
    GStrv texts = key_names(summary);
    char **part = group == NULL || group->key[0] == NULL ? NULL : group->key + group->file_count;

    for (unsigned i = 0; texts[i] != NULL; i++) {
        g_free(texts[i]);
        if (part == NULL)
            texts[i] = g_strdup(i == 0 && group != NULL ? OTHER_KEYS : "");
        else if (i == 0 && summary->asked.has_files)
            texts[i] = name_files(group);
        else
            texts[i] = g_strdup(*part != NULL ? *part++ : "-");
    }
    return texts;
}

void keys_insert_columns(struct grid *grid, unsigned place, const struct summary *summary)
{
    g_auto(GStrv) names = key_names(summary);

    for (unsigned i = 0; names[i] != NULL; i++) {
        g_autofree char *title =
            text_printable(i == 0 && summary->asked.has_files ? "FILE" : names[i]);

        grid_insert_column(grid, place + i, (struct column){g_intern_string(title), true, 0});
    }
}

void keys_add(struct grid *grid, const struct summary *summary, const struct group *group)
{
    g_auto(GStrv) texts = key_texts(summary, group);

    for (char **text = texts; *text != NULL; text++)
        grid_add(grid, text_printable(*text));
}
