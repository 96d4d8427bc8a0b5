/* What a trace says about its process. */
#ifndef CT_PROCESS_H
#define CT_PROCESS_H

#include "format/layout.h"

/* Fill in the process's identity and the start anchor, then the magic number. */
void ct_process_describe(struct ct_trace_header *header, const struct ct_anchor *start);

/* The names of the wrappers that are loaded, with commas between them. It takes the loader's lock.
 */
void ct_process_list_wrappers(char *text, size_t size);

/* Store the registry's counts since @baseline, which was taken when the trace began. */
struct calltap_stats;
void ct_process_read_command(struct ct_trace_header *header);

void ct_process_store_counts(struct ct_trace_header *header, const struct calltap_stats *baseline);

uint64_t ct_process_cpu_ns(void);

#endif
