/* The descriptors of the built-in tracers. */
#ifndef CT_BUILTIN_H
#define CT_BUILTIN_H

#include <calltap/plugin.h>

extern const struct calltap_plugin_descriptor ct_profiler_plugin;

#endif
