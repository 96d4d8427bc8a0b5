/* The events of a trace as lines. */
#ifndef RENDER_LISTING_H
#define RENDER_LISTING_H

#include "tools/analysis/lookahead.h"
#include "tools/analysis/selection.h"
#include "tools/render/grid.h"

/* How many of a stream's last events one of its pieces may show, and has. */
struct share {
    uint64_t most;
    uint64_t shown;
};

struct listing_options {
    struct selection selection;
    double from_ns;
    double to_ns;
    double min_duration_ns; /* more than 0 also leaves out events without duration */
    uint64_t last;          /* events, or 0 for all */
    bool shows_all;         /* merged: also from before the time at which every ring has data */

    /* For a piece of a stream; else zero. */
    double start_ns;         /* which is added to the times that are shown */
    GHashTable *last_pieces; /* by tid, the number of the last piece that has the thread */
    bool is_left_out;        /* since it has none of the last events */
    GArray *shares;          /* by thread number, and with 0 for the merged list; or NULL */
};

/* What both forms work from. */
struct listing {
    const struct listing_options *options;
    struct trace *trace;
    GPtrArray *threads;
    bool *is_selected;
    struct lookahead *lookahead;
};

bool listing_open(struct listing *listing, struct trace *trace,
                  const struct listing_options *options, GError **error);

/* Before either: spare the reader what the options leave out. Self times are then wrong. */
void listing_seek(struct trace *trace, const struct listing_options *options);

/* The same without the lookahead. */
void listing_select(struct listing *listing, struct trace *trace,
                    const struct listing_options *options);
void listing_close(struct listing *listing);

/* Whether the filter and the minimum duration let through an event of @site; and its time. */
bool listing_wants(const struct listing *listing, const struct site *site, double duration_ns);
bool listing_covers(const struct listing *listing, double begin_ns, double end_ns);

/* How many of the @count events of thread @number, or for 0 of all, come before the last ones. */
uint64_t listing_count_skipped(const struct listing *listing, unsigned number, uint64_t count);

/* Each form only counts if it has no screen or stream. Thread by thread, indented: */
void listing_print_threads(const struct listing *listing, const struct screen *screen);

/* All threads in order of time, as the lines of a time trace. */
void listing_print_merged(const struct listing *listing, const struct screen *screen);

/* Records for programs, from any number of traces. */
struct record_stream {
    FILE *stream;
    bool is_csv; /* or else JSON */
    uint64_t count;
    GHashTable *carried; /* from one piece to the next */
};

void record_stream_begin(struct record_stream *out);
void listing_write_records(const struct listing *listing, bool is_merged,
                           struct record_stream *out);
void record_stream_end(struct record_stream *out, const GPtrArray *processes,
                       const struct losses *losses);

#endif
