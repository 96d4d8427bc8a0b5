/* What the samples and paths of a report stand for, and what they lack. */
#include "tools/render/heading.h"
#include "tools/render/metrics.h"
#include "tools/render/paths.h"
#include "tools/render/text.h"

/* Fewer samples than this part of what is due are worth a word, once enough are due to tell. */
#define EXPECTED_PART 0.8
#define ENOUGH_SAMPLES 100

static void print_note(const struct screen *screen, uint64_t count, double ns, const char *label)
{
    g_autofree char *number = text_count(count);
    g_autofree char *time = g_strchomp(text_duration(ns));

    if (count > 0)
        fprintf(screen->stream, isnan(ns) ? "%s: %s\n" : "%s: %s (%s)\n", label, number, time);
}

static void print_coverage(const struct summary *summary, const struct screen *screen)
{
    const struct sampling *sampling = &summary->sampling;
    double ns = summary_sampled_ns(summary);
    g_autofree char *count = text_count(summary->samples.count);
    g_autofree char *time = g_strchomp(text_duration(summary->samples.ns));
    g_autofree char *cpu_time = g_strchomp(text_duration(sampling->cpu_ns));
    bool is_comparable = !sampling->is_wall && summary->options.selection.threads == NULL;

    fprintf(screen->stream, "%s samples stand for %s of %s time", count, time,
            summary->has_mixed_clocks ? "mixed CPU and wall-clock"
            : sampling->is_wall       ? "the threads' wall-clock"
                                      : "CPU");
    fprintf(screen->stream,
            is_comparable && !isnan(sampling->cpu_ns) ? "; the kernel counted %s.\n" : ".\n",
            cpu_time);
    if (!sampling->follows_waits && ns * sampling->rate / 1e9 >= ENOUGH_SAMPLES &&
        summary_sample_rate(summary) < EXPECTED_PART * sampling->rate)
        screen_print(
            screen, STYLE_WARNING,
            "There were %.0f samples a second, not %u: system calls, deep stacks or no access\n"
            "to perf events lower the rate. They are weighted to match.\n",
            summary_sample_rate(summary), sampling->rate);
    if (is_comparable && sampling->cpu_ns * sampling->rate / 1e9 >= ENOUGH_SAMPLES &&
        ns < EXPECTED_PART * sampling->cpu_ns)
        screen_print(
            screen, STYLE_WARNING,
            "CPU time is missing: threads may block signals, or end before they are found.\n");
}

static void print_event(const struct summary *summary, int event, const struct screen *screen)
{
    const struct sampling *sampling = &summary->sampling;
    const struct metric *metric = &event_metrics[event];
    g_autofree char *count = metric_text(metric, summary->samples.events[event], screen);
    g_autofree char *apart = metric_text(metric, sampling->overhead.events[event], screen);
    g_autofree char *period = text_count(sampling->event_periods[event]);

    fprintf(screen->stream, "%s %s in user code", count, metric->name);
    if (sampling->event_periods[event] > 1)
        fprintf(screen->stream, ", estimated from one sample in %s", period);
    if (sampling->overhead.events[event] > 0)
        fprintf(screen->stream, "; %s more fell inside calltap", apart);
    fputs(".\n", screen->stream);
    if (event == CT_EVENT_PAGE_FAULTS && summary->options.selection.threads == NULL &&
        sampling->page_faults > 0) {
        g_autofree char *all = metric_text(metric, sampling->page_faults, screen);

        fprintf(screen->stream,
                "The kernel counted %s, with those of system calls and of calltap.\n", all);
    }
}

void paths_print_notes(const struct summary *summary, const struct screen *screen)
{
    const struct sampling *sampling = &summary->sampling;

    if (summary->has_paths[MEASURE_CALLS] && summary->has_partial_tree)
        fputs("\nCalls without their events have no path. The mode tree keeps all paths.\n",
              screen->stream);
    if (!summary->has_paths[MEASURE_SAMPLES])
        return;
    fputc('\n', screen->stream);
    if (sampling->rate != 0)
        print_coverage(summary, screen);
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++) {
        if (sampling->event_periods[event] != 0)
            print_event(summary, event, screen);
    }
    print_note(screen, summary->cut_samples, NAN, "Samples whose stack was cut short");
    print_note(screen, sampling->overhead.count, sampling->overhead.ns,
               "More samples inside calltap, counted as overhead");

    g_autofree char *causes = losses_causes(&summary->losses);
    g_autofree char *lost = g_strconcat(
        "Samples lost", *causes != '\0' ? causes : " because the tree could not grow", NULL);

    print_note(screen, sampling->lost.count, sampling->lost.ns, lost);
    print_note(screen, sampling->missed_threads, NAN,
               "Threads not sampled, since they block signals or got no timer");
}
