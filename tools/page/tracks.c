/* The page's timeline: its threads. */
#include "tools/page/tracks.h"

#include "tools/render/heading.h"

struct tracks *tracks_new(struct page *page, struct summary *summary)
{
    struct tracks *tracks = g_new(struct tracks, 1);

    json_object_set_new(page->subject, "spans", json_object());
    *tracks = (struct tracks){
        .page = page,
        .summary = summary,
        .threads = page_add_table(page, page->subject, "threads", "process name tid start end"),
        .trace_numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .calls = call_tracks_new(page, summary),
        .samples = sample_tracks_new(page, summary),
    };
    for (unsigned i = 0; i < summary->processes->len; i++)
        g_hash_table_insert(tracks->trace_numbers,
                            ((struct process *)summary->processes->pdata[i])->path,
                            GUINT_TO_POINTER(i + 1));
    return tracks;
}

static void survey_thread(struct tracks *tracks, const struct track *track)
{
    call_tracks_survey(tracks->calls, track);
    sample_tracks_survey(tracks->samples, track);
}

static void add_thread(struct tracks *tracks, const struct track *track)
{
    const struct thread *thread = track->thread;
    g_autofree char *process = process_label(&track->trace->process);

    table_add_text(tracks->threads, process);
    table_add_text(tracks->threads, thread->name);
    table_add(tracks->threads, thread->tid);
    table_add(tracks->threads, track->start_ns + thread->start_ns);
    table_add(tracks->threads, track->start_ns + thread->end_ns);
    call_tracks_add(tracks->calls, track);
    sample_tracks_add(tracks->samples, track);
}

/* A trace that could be read before may fail now, so they are told apart by their paths. */
static void visit_threads(struct tracks *tracks, struct trace *trace,
                          void (*visit)(struct tracks *tracks, const struct track *track))
{
    const struct summary *summary = tracks->summary;
    unsigned index =
        GPOINTER_TO_UINT(g_hash_table_lookup(tracks->trace_numbers, trace->process.path));

    if (index-- == 0)
        return;

    g_autofree bool *is_selected = selection_sites(&summary->options.selection, trace);
    g_autoptr(GPtrArray) threads = selection_threads(&summary->options.selection, trace);

    for (unsigned i = 0; i < threads->len; i++)
        visit(tracks,
              &(struct track){trace, threads->pdata[i], is_selected, table_rows(tracks->threads),
                              summary->alignment->starts_ns[index]});
}

void page_survey_trace(struct page *page, struct trace *trace)
{
    visit_threads(page->tracks, trace, survey_thread);
}

void page_add_trace(struct page *page, struct trace *trace)
{
    visit_threads(page->tracks, trace, add_thread);
}

void tracks_finish(struct tracks *tracks)
{
    call_tracks_finish(tracks->calls);
    sample_tracks_finish(tracks->samples);
    g_hash_table_unref(tracks->trace_numbers);
    g_free(tracks);
}
