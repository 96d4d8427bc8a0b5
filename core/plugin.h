/* The life of a plug-in: load, start, drain, stop, close. */
#ifndef CT_PLUGIN_H
#define CT_PLUGIN_H

#include <calltap/plugin.h>

/* calltap_plugin_load(), with a filter for a @spec that gives none. */
int ct_plugin_load(const char *spec, const char *default_filter, calltap_plugin **out);

/* Make @tracer the plug-in's. Needs the registry lock. */
void ct_plugin_adopt(calltap_plugin *plugin, calltap_tracer *tracer);

/* At exit: stop the running plug-ins that have @descriptor, or all of them for NULL. */
void ct_plugins_stop_at_exit(void *descriptor);

#endif
