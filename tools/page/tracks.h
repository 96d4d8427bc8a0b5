/* The page's timeline: its threads, with their calls and their samples. */
#ifndef PAGE_TRACKS_H
#define PAGE_TRACKS_H

#include "tools/page/spans.h"

struct tracks {
    struct page *page;
    struct summary *summary;
    struct table *threads;
    GHashTable *trace_numbers; /* from 1, by path */
    struct call_tracks *calls;
    struct sample_tracks *samples;
};

/* One thread that is being added. */
struct track {
    struct trace *trace;
    const struct thread *thread;
    const bool *is_selected; /* by site number */
    unsigned index;          /* in the page */
    double start_ns;         /* of its trace, in the page's time */
};

struct tracks *tracks_new(struct page *page, struct summary *summary);

/* Note what was left out, and free @tracks. */
void tracks_finish(struct tracks *tracks);

/* Every thread is surveyed before the first is added. */
struct call_tracks *call_tracks_new(struct page *page, struct summary *summary);
void call_tracks_survey(struct call_tracks *calls, const struct track *track);
void call_tracks_add(struct call_tracks *calls, const struct track *track);
void call_tracks_finish(struct call_tracks *calls);

/* Likewise. */
struct sample_tracks *sample_tracks_new(struct page *page, const struct summary *summary);
void sample_tracks_survey(struct sample_tracks *samples, const struct track *track);
void sample_tracks_add(struct sample_tracks *samples, const struct track *track);
void sample_tracks_finish(struct sample_tracks *samples);

#endif
