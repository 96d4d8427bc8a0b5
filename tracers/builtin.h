/* The descriptors of the built-in tracers. */
#ifndef CT_BUILTIN_H
#define CT_BUILTIN_H

#include <calltap/plugin.h>

extern const struct calltap_plugin_descriptor ct_profiler_plugin;
extern const struct calltap_plugin_descriptor ct_sampler_plugin;
extern const struct calltap_plugin_descriptor ct_timetrace_plugin;
extern const struct calltap_plugin_descriptor ct_print_plugin;

/* Load a built-in tracer with @options, which may be NULL, and give its state. */
int ct_builtin_start(const struct calltap_plugin_descriptor *descriptor, const char *options,
                     void *out);

#endif
