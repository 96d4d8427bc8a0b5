/* What --io has found for each file or peer, over all the functions that were called on it. */
#ifndef ANALYSIS_FILES_H
#define ANALYSIS_FILES_H

#include "tools/read/model.h"

#define OTHER_FILES "(other files)"

struct file_totals {
    const char *name; /* that of a group, or OTHER_FILES */
    uint64_t count;
    uint64_t errors;
    uint64_t read_bytes;
    uint64_t written_bytes;
    double total_ns;
    double max_ns;
};

/* Of struct file_totals, by name. A copy counts for both of its files. */
GHashTable *files_of(const GPtrArray *groups);

#endif
