/* What the page says is missing or estimated, for a reader who has never run calltap. */
#include "tools/page/parts.h"
#include "tools/render/heading.h"
#include "tools/render/paths.h"
#include "tools/render/report.h"

#include <stdlib.h>

void page_note(struct page *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(page->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void note_lines(struct page *page, GPtrArray *given_lines, const char *prefix)
{
    g_autoptr(GPtrArray) lines = given_lines;

    for (unsigned i = 0; i < lines->len; i++)
        page_note(page, "%s%s", prefix, (const char *)lines->pdata[i]);
}

/* In the report's own words. There a sentence, or its subject, may go on in the next line. */
static void note_printed(struct page *page, const struct summary *summary, const char *prefix,
                         void (*print)(const struct summary *summary, const struct screen *screen))
{
    char *text = NULL;
    size_t size;
    struct screen screen = {.stream = open_memstream(&text, &size)};

    if (screen.stream == NULL)
        g_error("no memory for the page's notes");
    print(summary, &screen);
    fclose(screen.stream);

    g_auto(GStrv) notes =
        g_regex_split_simple("\n(?![a-z]|The kernel counted|A rare slow)", text, G_REGEX_RAW, 0);

    for (char **note = notes; *note != NULL; note++) {
        g_autoptr(GString) line = g_string_new(g_strdelimit(*note, "\n", ' '));

        g_string_replace(line, "; --corrected takes", "; 'calltap report --corrected' takes", 1);
        if (line->len > 0)
            page_note(page, "%s%s", prefix, line->str);
    }
    free(text);
}

static void note_paths(struct page *page, const struct summary *summary, const char *prefix)
{
    const char *overhead = "Overhead is time that calltap itself took, to record. The untraced "
                           "program would not spend it, so it is in no graph of samples.";

    note_printed(page, summary, prefix, paths_print_notes);
    if (summary->sampling.overhead.count > 0 &&
        !g_ptr_array_find_with_equal_func(page->notes, overhead, g_str_equal, NULL))
        page_note(page, "%s", overhead);
}

static void note_selection(struct page *page, const struct selection *selection, const char *prefix)
{
    if (selection->filter != NULL)
        page_note(page,
                  "%sThis page has only what matches the filter '%s'. The time of other calls "
                  "counts for the matching call around them, if there is one.",
                  prefix, selection->filter);
    if (selection->threads != NULL)
        page_note(page, "%sThis page has only the threads that -T chose: %u of each process.",
                  prefix, selection->threads->len);
}

void page_note_summary(struct page *page, const struct summary *summary, const char *prefix)
{
    g_autofree char *clocks = alignment_describe(summary->alignment);
    const GPtrArray *warnings = naming_warnings(summary->naming);

    note_selection(page, &summary->options.selection, prefix);
    note_lines(page, report_notes(summary), prefix);
    note_lines(page, report_gaps(summary), prefix);
    if (!summary->has_partial_totals && summary->losses.overwritten_events > 0)
        page_note(page,
                  "%sThe recording kept only each thread's newest events. The totals of sites are "
                  "whole; the timeline and a time range are not. 'record -m stream' keeps all.",
                  prefix);
    note_printed(page, summary, prefix, report_overhead);
    note_paths(page, summary, prefix);
    for (unsigned i = 0; i < warnings->len; i++)
        page_note(page, "%s%s", prefix, (const char *)warnings->pdata[i]);
    if (clocks != NULL)
        page_note(page, "%s%s", prefix, clocks);
}
