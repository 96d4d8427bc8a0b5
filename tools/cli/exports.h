/* What "calltap export" does for each format. Each returns a status, after saying what is wrong. */
#ifndef CLI_EXPORTS_H
#define CLI_EXPORTS_H

#include "tools/cli/reading.h"

struct export_job {
    const GPtrArray *files;
    FILE *stream;
    struct listing_options listing;
    struct summary_options summary;
    int measure; /* or -1 for the first that there is of samples, calls, heap and locks */
    unsigned ucx_version;
};

int export_chrome(struct export_job *job);
int export_pprof(struct export_job *job);
int export_folded(struct export_job *job);
int export_html(struct export_job *job);
int export_ucx(struct export_job *job);

#endif
