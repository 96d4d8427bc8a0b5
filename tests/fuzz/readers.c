/* A libFuzzer target for both readers, with the analyses and outputs that follow them. */
#include "tools/export/chrome.h"
#include "tools/export/stacks.h"
#include "tools/export/ucx_file.h"
#include "tools/read/open.h"
#include "tools/render/diff.h"
#include "tools/render/report.h"

#include <sys/mman.h>
#include <unistd.h>

static void report(struct trace *trace, const struct screen *screen, enum view view)
{
    struct summary *summary =
        summary_new(&(struct summary_options){.division = DIVIDE_BY_THREAD,
                                              .wants_paths = {view != VIEW_FLAT, true, true, true},
                                              .view = view,
                                              .threshold = view == VIEW_FLAT});

    summary_add(summary, trace);
    summary_finish(summary);
    report_table(summary, screen);
    report_json(summary, screen);
    report_csv(summary, screen);
    report_histograms(summary, screen);
    for (enum measure measure = 0; view == VIEW_TREE && measure < MEASURE_COUNT; measure++) {
        folded_write(summary, measure, screen->stream);
        pprof_write(summary, measure, screen->stream);
    }
    summary_free(summary);
}

static void compare(struct trace *trace, const struct screen *screen)
{
    g_autoptr(GPtrArray) processes = g_ptr_array_new();

    g_ptr_array_add(processes, &trace->process);

    struct runs runs = runs_of(processes);
    struct summary *summary = summary_new(&(struct summary_options){
        .division = DIVIDE_BY_RUN, .runs = &runs, .wants_paths = {false, true, true, true}});
    struct comparison comparison;

    summary_add(summary, trace);
    summary_finish(summary);
    comparison_init(&comparison, summary, summary, &(struct comparison_limits){.is_default = true});
    diff_table(&comparison, 0, screen);
    diff_json(&comparison, 0, screen);
    comparison_clear(&comparison);
    summary_free(summary);
    runs_clear(&runs);
}

static void list(struct trace *trace, const struct screen *screen)
{
    const struct listing_options options = {.to_ns = INFINITY, .last = 100};
    struct listing listing;

    if (!listing_open(&listing, trace, &options, NULL))
        abort();
    listing_print_threads(&listing, screen);
    listing_print_merged(&listing, screen);
    ucx_file_write(&listing, 3, screen->stream);
    listing_close(&listing);

    struct naming *naming = naming_new(&(struct symbol_options){0});
    struct chrome *chrome = chrome_begin(screen->stream, &options, naming);

    chrome_add(chrome, trace, 0);
    chrome_end(chrome);
    naming_free(naming);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("trace", 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    struct screen screen = {.stream = fopen("/dev/null", "w"), .width = 80};
    struct trace *trace = write(fd, data, size) == (ssize_t)size ? trace_open(path, NULL) : NULL;

    if (trace != NULL) {
        for (enum view view = VIEW_FLAT; view <= VIEW_CALLERS; view++)
            report(trace, &screen, view);
        compare(trace, &screen);
        list(trace, &screen);
        trace_close(trace);
    }
    fclose(screen.stream);
    close(fd);
    return 0;
}
