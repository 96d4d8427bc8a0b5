/* The names that a JIT compiler writes into /tmp/perf-PID.map. Safe in a signal handler. */
#ifndef CT_PERF_MAP_H
#define CT_PERF_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Take in the file's new lines, unless that was done a moment ago. */
void ct_perf_map_update(void);

/* The number of the latest line that covers @pc, or 0. No other line ever has that number. */
uint32_t ct_perf_map_find(uintptr_t pc);

/* False if it cannot be read. */
bool ct_perf_map_name(uint32_t line, char *name, size_t size);

/* In the child of fork(), which has a file of its own. */
void ct_perf_map_after_fork(void);

#endif
