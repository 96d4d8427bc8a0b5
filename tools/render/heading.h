/* What stands around a table or a listing: whose trace it is, and what is missing from it. */
#ifndef RENDER_HEADING_H
#define RENDER_HEADING_H

#include "tools/read/model.h"
#include "tools/render/grid.h"

void print_process(const struct process *process, const struct screen *screen);

/* The same, with the pieces that follow @first among the @processes. */
void print_stream(const GPtrArray *processes, const struct process *first,
                  const struct screen *screen);

void print_processes(const GPtrArray *processes, const struct screen *screen);

/* Printable, such as "Thread 2 (tid 4099, worker)". */
char *text_thread(unsigned number, uint32_t tid, const char *name);

/* Add "LABEL: COUNT" to @lines, unless @count is 0. */
void add_count_line(GPtrArray *lines, uint64_t count, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Lines that are not yet printable, after an empty one. */
void print_warnings(const GPtrArray *lines, const struct screen *screen);

/* A line for each kind of loss that is not zero. */
GPtrArray *losses_lines(const struct losses *losses);
void print_losses(const struct losses *losses, const struct screen *screen);

/* " because ..." with each reason why the trace could not grow, or ""; for the caller to free. */
char *losses_causes(const struct losses *losses);

/* See notes_of(). */
void print_notes(const GPtrArray *processes, const struct screen *screen);

/* For the caller to free, and not yet printable: "rank 1: app (pid 7 on host)". */
char *process_label(const struct process *process);

#endif
