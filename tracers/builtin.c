/* The list in which the plug-in loader finds the built-in tracers. */
#include "tracers/builtin.h"

const struct calltap_plugin_descriptor *const ct_builtin_plugins[] = {
    &ct_profiler_plugin,
    NULL,
};
