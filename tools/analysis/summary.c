/* Totals for each site, merged over threads and processes. */
#include "tools/analysis/summary.h"

#include <string.h>

static unsigned hash_site(const void *data)
{
    const struct site *site = data;

    return g_str_hash(site->name) * 31 + g_str_hash(site->file) + site->line;
}

static int compare_sites(const struct site *left, const struct site *right)
{
    return strcmp(left->domain, right->domain) ?: strcmp(left->name, right->name)
           ?: strcmp(left->file, right->file) ?: (left->line > right->line) - (left->line < right->line)
           ?: strcmp(left->function, right->function) ?: (int)left->kind - (int)right->kind;
}

static gboolean is_same_site(const void *left, const void *right)
{
    return compare_sites(left, right) == 0;
}

static void free_row(void *data)
{
    struct row *row = data;

    site_free((struct site *)row->totals.site);
    histogram_clear(&row->totals.histogram);
    g_free(row);
}

struct summary *summary_new(void)
{
    struct summary *summary = g_new0(struct summary, 1);

    summary->processes = g_ptr_array_new_with_free_func(process_free);
    summary->rows = g_ptr_array_new_with_free_func(free_row);
    summary->rows_by_site = g_hash_table_new(hash_site, is_same_site);
    return summary;
}

static struct row *row_of(struct summary *summary, const struct site *site)
{
    struct row *row = g_hash_table_lookup(summary->rows_by_site, site);

    if (row == NULL) {
        row = g_new0(struct row, 1);
        row->totals.site = site_copy(site);
        row->totals.min_ns = UNKNOWN_NS;
        row->totals.max_ns = UNKNOWN_NS;
        g_ptr_array_add(summary->rows, row);
        g_hash_table_insert(summary->rows_by_site, (void *)row->totals.site, row);
    }
    return row;
}

static void add_totals(struct totals *sum, const struct totals *part)
{
    sum->count += part->count;
    sum->total_ns += part->total_ns;
    sum->self_ns += part->self_ns;
    sum->min_ns = fmin(sum->min_ns, part->min_ns);
    sum->max_ns = fmax(sum->max_ns, part->max_ns);
    sum->open_calls += part->open_calls;
    histogram_merge(&sum->histogram, &part->histogram);
}

static void add_losses(struct losses *sum, const struct losses *part)
{
    sum->unrecorded_events += part->unrecorded_events;
    sum->lost_calls += part->lost_calls;
    sum->suppressed_calls += part->suppressed_calls;
    sum->abandoned_calls += part->abandoned_calls;
    sum->lost_sites += part->lost_sites;
}

void summary_add(struct summary *summary, struct trace *trace)
{
    for (unsigned i = 0; i < trace->threads->len; i++) {
        const struct thread *thread = trace->threads->pdata[i];
        g_autoptr(GArray) parts = trace->format->read_totals(trace, thread);

        for (unsigned j = 0; j < parts->len; j++) {
            const struct totals *part = &g_array_index(parts, struct totals, j);
            struct row *row = row_of(summary, part->site);

            add_totals(&row->totals, part);
            row->thread_ns += thread->lifetime_ns;
        }
        summary->thread_count += thread->thread_count;
    }
    add_losses(&summary->losses, &trace->losses);
    g_ptr_array_add(summary->processes, process_copy(&trace->process));
}

static int compare_rows(const void *left_place, const void *right_place)
{
    const struct totals *left = &(*(struct row *const *)left_place)->totals;
    const struct totals *right = &(*(struct row *const *)right_place)->totals;
    double left_ns = fmax(left->total_ns, -1);
    double right_ns = fmax(right->total_ns, -1);

    if (left_ns != right_ns)
        return left_ns > right_ns ? -1 : 1;
    return compare_sites(left->site, right->site);
}

void summary_finish(struct summary *summary)
{
    g_ptr_array_sort(summary->rows, compare_rows);
}

void summary_free(struct summary *summary)
{
    g_hash_table_unref(summary->rows_by_site);
    g_ptr_array_unref(summary->rows);
    g_ptr_array_unref(summary->processes);
    g_free(summary);
}

uint64_t summary_lost_events(const struct summary *summary)
{
    return summary->losses.unrecorded_events + summary->losses.lost_calls;
}

double row_mean_ns(const struct row *row)
{
    return row->totals.count == 0 ? UNKNOWN_NS : row->totals.total_ns / (double)row->totals.count;
}

double row_percentile_ns(const struct row *row, double percent)
{
    double ns = histogram_percentile(&row->totals.histogram, percent);

    /* The middle of a bucket can lie outside what was seen. */
    return isnan(ns) ? ns : fmin(fmax(ns, row->totals.min_ns), row->totals.max_ns);
}

const char *const row_time_names[ROW_TIMES] = {
    "total_ns", "self_ns", "mean_ns", "min_ns", "p50_ns", "p90_ns", "p99_ns", "max_ns",
};

void row_get_times(const struct row *row, double times[ROW_TIMES])
{
    const double values[ROW_TIMES] = {
        row->totals.total_ns,       row->totals.self_ns,        row_mean_ns(row),
        row->totals.min_ns,         row_percentile_ns(row, 50), row_percentile_ns(row, 90),
        row_percentile_ns(row, 99), row->totals.max_ns,
    };

    memcpy(times, values, sizeof values);
}
