/* Telling someone who ran "calltap record" or "calltap run" why nothing was traced. */
#ifndef CT_EXPLAIN_H
#define CT_EXPLAIN_H

/* At exit. Speaks only in the process whose pid is in CALLTAP_EXPLAIN. */
void ct_explain_silence(void);

#endif
