/* Telling someone who ran "calltap record" or "calltap run" why nothing was traced. */
#ifndef CT_EXPLAIN_H
#define CT_EXPLAIN_H

#include <calltap/plugin.h>

/* Whether this is the process that the command became, by CALLTAP_LAUNCHED_PID. */
bool ct_is_launched(void);

/* At exit, in that process alone. */
void ct_explain_silence(void);

/* Name the terms of its filters that match no site. */
void ct_explain_filters_of(const calltap_plugin *plugin);

#endif
