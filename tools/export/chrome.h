/* Events in the Trace Event Format, which Perfetto and Chrome's DevTools read. */
#ifndef EXPORT_CHROME_H
#define EXPORT_CHROME_H

#include "tools/analysis/naming.h"
#include "tools/render/listing.h"

struct chrome;

struct chrome *chrome_begin(FILE *stream, const struct listing_options *options,
                            struct naming *naming);

/* @start_ns is where the trace starts on the timeline, to which the options' range refers. */
void chrome_add(struct chrome *chrome, struct trace *trace, double start_ns);

/* Return how many events there were, names of processes and threads aside. */
uint64_t chrome_end(struct chrome *chrome);

#endif
