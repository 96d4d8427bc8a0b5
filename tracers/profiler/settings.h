/* The profiler's options, parsed. */
#ifndef CT_SETTINGS_H
#define CT_SETTINGS_H

#include <calltap/plugin.h>

#include <limits.h>

struct ct_settings {
    unsigned modes;
    char folder[PATH_MAX]; /* absolute, since the program may change directory */
};

extern const struct calltap_option ct_profiler_options[];

/* Return 0, or a negative errno with a sentence. */
int ct_settings_parse(const calltap_plugin *plugin, struct ct_settings *settings);

#endif
