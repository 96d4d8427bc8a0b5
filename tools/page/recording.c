/* The page of one recording: the report's JSON, with its long lists as tables. */
#include "tools/page/tracks.h"
#include "tools/render/figures.h"
#include "tools/render/report.h"
#include "tools/render/text.h"

enum {
    MOST_ROWS = 2000, /* of groups, files, stacks and locks */
    MOST_HISTOGRAMS = 20000,
};

/* Without the sites and the functions. */
static json_t *describe_rest(const struct summary *summary)
{
    g_autoptr(GPtrArray) no_rows = g_ptr_array_new();
    g_autoptr(GPtrArray) sections = g_ptr_array_new();
    struct section section = *(const struct section *)summary->sections->pdata[0];
    struct summary rest = *summary;

    section.rows = no_rows;
    section.metric_profiles = NULL;
    memset(section.profiles, 0, sizeof section.profiles);
    g_ptr_array_add(sections, &section);
    rest.sections = sections;
    rest.options.top = MOST_ROWS;
    return report_object(&rest);
}

static void note_rest(struct page *page, unsigned count, const char *what)
{
    g_autofree char *all = text_count(count);
    g_autofree char *shown = text_count(MOST_ROWS);

    if (count > MOST_ROWS)
        page_note(page, "The table of %s has the first %s of %s.", what, shown, all);
}

static void note_long_lists(struct page *page, const struct section *section)
{
    note_rest(page, section->groups->len, "groups");
    note_rest(page, section->files->len, "files");
    if (section->locks != NULL)
        note_rest(page, section->locks->selected->len, "locks");
    if (section->heap != NULL) {
        g_autoptr(GArray) stacks = stack_rows_rank(section->heap->rows, METRIC_PEAK, false);

        note_rest(page, stacks->len, "the heap's stacks");
    }
}

static void add_site(struct page *page, const struct summary *summary, const struct totals *totals)
{
    struct table *table = page->sites;

    table_add(table, page_function(page, place_of_site(summary, totals->site)));
    table_add_text(table, site_kind_name(totals->site));
    table_add_text(table, totals->site->file);
    table_add(table, totals->site->line);
    table_add(table, (double)totals->count);
    for (enum time_index i = 0; i < TIME_COUNT; i++)
        table_add(table, totals_time_ns(totals, i));
    table_add(table, totals->counted & CT_COUNTED_ERRORS ? (double)totals->errors : NAN);
    table_add(table, totals->counted & CT_COUNTED_BYTES ? (double)totals->bytes : NAN);
    table_add(table, figure_of(totals, FIGURE_SUM));
    table_add(table, totals_error_ns(totals, TIME_TOTAL));
    table_add(table, totals_error_ns(totals, TIME_SELF));
    table_add(table, totals_are_too_short(totals));
}

unsigned page_add_idle_site(struct page *page, const struct summary *summary,
                            const struct site *site)
{
    struct totals none;

    totals_init(&none, site);
    add_site(page, summary, &none);
    return table_rows(page->sites) - 1;
}

static void add_bars(struct table *table, unsigned site, const struct totals *totals)
{
    g_autoptr(GArray) bars = histogram_bars(totals);

    for (unsigned i = 0; bars != NULL && i < bars->len; i++) {
        const struct bar *bar = &g_array_index(bars, struct bar, i);

        table_add(table, site);
        table_add(table, bar->from);
        table_add(table, bar->below);
        table_add(table, (double)bar->count);
    }
}

static void add_values(struct table *table, unsigned site, const struct summary *summary,
                       const metric_values *values)
{
    for (unsigned i = 0, metric; i < values_count(values); i++) {
        if (!g_ptr_array_find(summary->metrics, values_at(values, i)->metric, &metric))
            continue;
        table_add(table, site);
        table_add(table, metric);
        table_add(table, (double)values_at(values, i)->value);
    }
}

static void add_sites(struct page *page, const struct summary *summary, const GPtrArray *rows)
{
    page->sites = page_add_table(
        page, page->subject, "sites",
        "label kind file line count total self mean min p50 p90 p99 max errors bytes sum "
        "total_error self_error too_short");

    struct table *bars = page_add_table(page, page->subject, "bars", "site from below count");
    struct table *values = page_add_table(page, page->subject, "values", "site metric value");

    for (unsigned i = 0; i < rows->len; i++) {
        const struct row *row = rows->pdata[i];

        add_site(page, summary, &row->totals);
        add_values(values, i, summary, row->totals.metrics);
        if (i < MOST_HISTOGRAMS)
            add_bars(bars, i, &row->totals);
    }

    g_autofree char *most = text_count(MOST_HISTOGRAMS);

    if (rows->len > MOST_HISTOGRAMS)
        page_note(page, "Only the %s sites with the most time have a histogram.", most);
}

/* Each process's steps follow those of the one before. */
static void add_heap_sizes(struct page *page, const struct summary *summary,
                           const struct heap *heap)
{
    struct table *table =
        page_add_table(page, page->subject, "heap_sizes", "process from to bytes");

    for (unsigned i = 0, index; heap != NULL && i < heap->processes->len; i++) {
        const struct process_heap *process = heap_process(heap, i);

        if (!g_ptr_array_find(summary->processes, process->process, &index))
            continue;
        for (unsigned j = 0; j < process->sizes->len; j++) {
            const struct heap_size *size = &g_array_index(process->sizes, struct heap_size, j);

            table_add(table, index);
            table_add(table, summary->alignment->starts_ns[index] + size->from_ns);
            table_add(table, summary->alignment->starts_ns[index] + size->until_ns);
            table_add(table, size->bytes);
        }
    }
}

struct page *page_of_summary(struct summary *summary)
{
    const struct section *section = summary->sections->pdata[0];
    struct page *page = page_new("recording");

    json_object_update_new(
        page->subject,
        json_pack("{s:i, s:o, s:o, s:o}", "most_rows", MOST_ROWS, "report", describe_rest(summary),
                  "span_ns", json_ns(summary->alignment->end_ns), "lock_wait_ns",
                  json_ns(section->locks != NULL ? section->locks->totals.of[METRIC_WAIT] : 0)));
    page_note_summary(page, summary, "");
    note_long_lists(page, section);
    add_sites(page, summary, section->rows);
    add_heap_sizes(page, summary, section->heap);
    page_add_graphs(page, NULL, summary);
    page->tracks = tracks_new(page, summary);
    return page;
}
