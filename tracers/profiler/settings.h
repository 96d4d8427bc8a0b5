/* The profiler's options, parsed. The command uses this too, to refuse bad ones before it starts.
 */
#ifndef CT_SETTINGS_H
#define CT_SETTINGS_H

#include "format/layout.h"

#include <calltap/plugin.h>

#include <limits.h>

enum {
    CT_MAX_STACKS_FILTER = 4096,
};

struct ct_settings {
    unsigned modes;
    uint64_t log_size;
    uint64_t max_size;
    uint64_t piece_size;  /* or 0 */
    unsigned kept_pieces; /* or 0 */
    bool has_files;
    uint32_t max_groups;
    double snapshot_over_ns; /* negative for never */
    unsigned max_snapshots;
    uint32_t time_every; /* or 0 */
    uint16_t pace;       /* 0 without costs */
    struct ct_cost costs[CT_COST_CLASSES];
    bool has_sampler;
    unsigned sample_rate; /* or 0 */
    enum ct_sample_clock sample_clock;
    uint64_t event_periods[CT_SAMPLE_EVENTS];
    bool has_native_frames;
    bool has_heap;
    uint64_t heap_sample_bytes; /* or 0 */
    bool has_locks;
    char stacks[CT_MAX_STACKS_FILTER]; /* or empty */
    char folder[PATH_MAX];             /* absolute, since the program may change directory */
    char name[NAME_MAX];               /* a template */
    char time[sizeof "YYYYMMDD-HHMMSS"];
};

extern const struct calltap_option ct_profiler_options[];
extern const struct calltap_option ct_sampler_options[];

/* @get gives an option's value or default. Return 0, or a negative errno with a message. */
int ct_settings_parse(const char *(*get)(const void *source, const char *name), const void *source,
                      struct ct_settings *settings);

/* The same for the plug-in "sampler", which is a profiler with no mode. */
int ct_settings_parse_sampler(const calltap_plugin *plugin, struct ct_settings *settings);

/* sampling.c: parts of those. The options may be NULL, except for the last. */
int ct_settings_parse_sampling(const char *rate, const char *clock, struct ct_settings *settings);
int ct_settings_parse_events(const char *list, struct ct_settings *settings);
int ct_settings_parse_frames(const char *text, struct ct_settings *settings);

/* timing.c: another part, once the others are known. */
int ct_settings_parse_timing(const char *(*get)(const void *source, const char *name),
                             const void *source, struct ct_settings *settings);

/* Sizes within the limits of a trace. */
int ct_parse_log_size(const char *text, uint64_t *bytes);
int ct_parse_max_size(const char *text, uint64_t *bytes);

/* Fill in the name template for this process. Return 0, or -EINVAL with a message. */
int ct_settings_file_name(const struct ct_settings *settings, int rank, char name[NAME_MAX]);

#endif
