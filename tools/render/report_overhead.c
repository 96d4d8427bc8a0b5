/* What a report says of its own cost, and of times that are estimates. */
#include "tools/render/json.h"
#include "tools/render/report.h"
#include "tools/render/text.h"

enum {
    NAMED_SITES = 3,
};

static char *short_duration(double ns)
{
    return g_strchomp(text_duration(ns));
}

static void print_cost(const struct summary *summary, const struct screen *screen)
{
    const struct overhead *overhead = &summary->overhead;
    g_autofree char *whole = short_duration(overhead->ns);
    g_autofree char *each = short_duration(overhead->ns / (double)overhead->calls);

    screen_print(screen, STYLE_DIM, "Tracing cost %s %s, %s a call; %s.",
                 overhead->is_partial ? "at least" : "about", whole, each,
                 summary->options.corrects_times ? "that is taken out of these times"
                                                 : "--corrected takes that out");
    fputc('\n', screen->stream);
}

static void print_short_sites(const struct summary *summary, const struct screen *screen)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) names = g_string_new(NULL);

    for (unsigned i = 0; i < summary->sections->len; i++) {
        const GPtrArray *rows = ((const struct section *)summary->sections->pdata[i])->rows;

        for (unsigned j = 0; j < rows->len; j++) {
            const struct totals *totals = &((const struct row *)rows->pdata[j])->totals;

            if (!totals_are_too_short(totals) || !g_hash_table_add(seen, (void *)totals->site) ||
                g_hash_table_size(seen) > NAMED_SITES)
                continue;

            g_autofree char *name = text_site(totals->site);

            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", name);
        }
    }
    if (g_hash_table_size(seen) > NAMED_SITES)
        g_string_append_printf(names, " and %u more", g_hash_table_size(seen) - NAMED_SITES);
    if (names->len > 0) {
        screen_print(screen, STYLE_WARNING,
                     "Too short to trust, as timing them is over a quarter of their time: %s",
                     names->str);
        fputc('\n', screen->stream);
    }
}

void report_overhead(const struct summary *summary, const struct screen *screen)
{
    const struct overhead *overhead = &summary->overhead;
    g_autofree char *timed = text_count(overhead->calls - overhead->untimed_calls);
    g_autofree char *all = text_count(overhead->calls);

    if (overhead->ns == 0 && overhead->untimed_calls == 0)
        return;
    fputc('\n', screen->stream);
    if (overhead->untimed_calls > 0)
        fprintf(screen->stream,
                "%s of %s calls were timed. An estimate is off by less than the +/- after it, 19 "
                "times in 20.\nA rare slow call that was not timed is missing from that, and is in "
                "its caller's self time.\n",
                timed, all);
    if (overhead->ns > 0)
        print_cost(summary, screen);
    print_short_sites(summary, screen);
}

char *report_error_text(const struct totals *totals, enum time_index time)
{
    double error_ns = totals_error_ns(totals, time);
    double percent = 100 * error_ns / totals_time_ns(totals, time);

    if (!(error_ns > 0))
        return g_strdup("-");
    if (!(percent < 100))
        return g_strdup(">99%");
    return g_strdup_printf(percent < 10 ? "%.1f%%" : "%.0f%%", percent);
}

json_t *report_overhead_json(const struct summary *summary)
{
    const struct overhead *overhead = &summary->overhead;

    return json_pack("{s:o, s:o, s:b, s:b, s:o}", "total_ns",
                     json_ns(overhead->is_missing ? UNKNOWN_NS : overhead->ns), "calls",
                     json_count(overhead->calls), "lower_bound", overhead->is_partial, "corrected",
                     summary->options.corrects_times, "slow_events",
                     json_count(overhead->slow_events));
}

void report_add_overhead_json(json_t *object, const struct totals *totals)
{
    bool is_timed = site_has_duration(totals->site);
    double known =
        is_timed && (totals->site->outside_ns > 0 || totals->cost_ns > 0) ? 1 : UNKNOWN_NS;

    json_object_set_new(object, "timed_count",
                        is_timed ? json_count(totals->count - totals->untimed_count) : json_null());
    json_object_set_new(object, "total_error_ns", json_ns(totals_error_ns(totals, TIME_TOTAL)));
    json_object_set_new(object, "self_error_ns", json_ns(totals_error_ns(totals, TIME_SELF)));
    json_object_set_new(object, "total_overhead_ns", json_ns(totals->cost_ns * known));
    json_object_set_new(object, "self_overhead_ns", json_ns(totals->self_cost_ns * known));
    json_object_set_new(object, "too_short", json_boolean(totals_are_too_short(totals)));
}
