/* What the commands that read traces share. */
#ifndef CLI_READING_H
#define CLI_READING_H

#include "tools/analysis/summary.h"
#include "tools/cli/cli.h"
#include "tools/render/listing.h"

/* -f and -T. */
extern const GOptionEntry reading_options[];

/* --from and --to. */
extern const GOptionEntry phase_options[];

/* Check all those. Return a status. */
int reading_select(struct selection *selection);

/* --min-duration. The check includes that of the others. */
extern const GOptionEntry range_options[];
int reading_choose_range(struct listing_options *chosen);

/* --symbols and --debuginfod, and their check. */
extern const GOptionEntry symbol_options[];
int reading_choose_symbols(struct symbol_options *options);

/* Add @files to a new summary, and finish it. NULL, with *@status set, if none could be read. */
struct summary *reading_summarise(const GPtrArray *files, const struct summary_options *options,
                                  int *status);

void reading_say_warnings(const struct naming *naming);

/* The files that @paths name, or NULL after saying why. */
GPtrArray *reading_find(char **paths);

/*
 * Give @use each of @files, one at a time, and say what could not be read. @use returns a status.
 * Return: how many it was given, with *@status set if anything failed.
 */
unsigned read_each(const GPtrArray *files, int (*use)(struct trace *trace, void *data), void *data,
                   int *status);

/* Of the traces just read. */
const GPtrArray *reading_processes(void);

/* On standard error, for a form that has no place for them: the notes of the traces just read. */
void reading_say_notes(void);

/* Likewise what the last summary lacks, if one was made. */
void reading_say_gaps(void);

/* Name the terms of -f that matched no site in any trace. */
void reading_say_idle_terms(void);

/* Refuse a --metric that the traces lack, or that cannot weigh the paths which are wanted. */
int reading_check_metric(const struct summary *summary);

#endif
