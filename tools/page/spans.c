/*
 * Calls or samples in time.
 *
 * What there is no room for one by one is merged: those of one call path that end in one step of
 * time become one span, from the first's start to the last's end, with their count and their sum.
 * So a time range still has all of the time, and only its edges are estimates.
 */
#include "tools/page/spans.h"

enum {
    MOST_STEPS = 2000,
    PLANNED_MERGED_ROWS = 200000,
    MOST_MERGED_ROWS = 2 * PLANNED_MERGED_ROWS,
};

struct spans *spans_new(struct page *page, const char *key)
{
    struct spans *spans = g_new0(struct spans, 1);
    json_t *object = json_object();

    json_object_set_new(json_object_get(page->subject, "spans"), key, object);
    spans->tree = tree_new(page, object);
    spans->rows = page_add_table(page, object, "rows", "node flags advance length rest count text");
    spans->threads = page_add_table(page, object, "threads", "thread end known_from known_until");
    spans->pending = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return spans;
}

void spans_free(struct spans *spans)
{
    tree_free(spans->tree);
    g_hash_table_unref(spans->pending);
    g_free(spans);
}

void spans_choose_step(struct spans *spans, double whole_ns, uint64_t paths)
{
    uint64_t steps = PLANNED_MERGED_ROWS / MAX(paths, 1);

    spans->step_ns = fmax(whole_ns, 1) / (double)CLAMP(steps, 1, MOST_STEPS);
}

/* Differences are small or 0, so they compress well. */
void spans_add(struct spans *spans, const struct span *span, const char *text)
{
    double end_ns = round(span->end_ns);
    double length_ns = end_ns - round(span->start_ns);
    bool is_plain = span->value == span->end_ns - span->start_ns;

    table_add(spans->rows, span->node);
    table_add(spans->rows, span->flags);
    table_add(spans->rows, end_ns - spans->last_end_ns);
    table_add(spans->rows, length_ns);
    table_add(spans->rows, is_plain ? 0 : round(span->value) - length_ns);
    table_add(spans->rows, (double)span->count);
    table_add_text(spans->rows, text);
    spans->last_end_ns = end_ns;
}

static gboolean add_pending(void *key, void *span, void *spans)
{
    (void)key;
    spans_add(spans, span, "");
    return TRUE;
}

void spans_merge(struct spans *spans, const struct span *span)
{
    double step = floor(span->end_ns / spans->step_ns);
    void *key = GSIZE_TO_POINTER(2 * (size_t)span->node + ((span->flags & SPAN_WAITING) != 0));

    if (step > spans->step) {
        g_hash_table_foreach_remove(spans->pending, add_pending, spans);
        spans->step = step;
    }

    struct span *sum = g_hash_table_lookup(spans->pending, key);

    if (sum == NULL && spans->merged_rows == MOST_MERGED_ROWS) {
        spans->left_out += span->count;
        return;
    }
    if (sum == NULL) {
        sum = g_new(struct span, 1);
        *sum = (struct span){.node = span->node,
                             .flags = SPAN_MERGED | (span->flags & (SPAN_POINT | SPAN_WAITING)),
                             .start_ns = span->start_ns};
        g_hash_table_insert(spans->pending, key, sum);
        spans->merged_rows++;
    }
    sum->start_ns = fmin(sum->start_ns, span->start_ns);
    sum->end_ns = fmax(sum->end_ns, span->end_ns);
    sum->value += span->value;
    sum->count += span->count;
    spans->merged += span->count;
}

void spans_end_thread(struct spans *spans, unsigned index, double known_from_ns,
                      double known_until_ns)
{
    g_hash_table_foreach_remove(spans->pending, add_pending, spans);
    spans->step = 0;
    table_add(spans->threads, index);
    table_add(spans->threads, table_rows(spans->rows));
    table_add(spans->threads, known_from_ns);
    table_add(spans->threads, known_until_ns);
}
