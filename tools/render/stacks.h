/* The part of a report that has the heap and locks, in each of its forms. */
#ifndef RENDER_STACKS_H
#define RENDER_STACKS_H

#include "tools/analysis/hang.h"
#include "tools/render/grid.h"
#include "tools/render/json.h"

enum {
    LISTED_FRAMES = 8,
};

/* Messages on what the figures leave out or only estimate. They are not yet printable. */
GPtrArray *stacks_notes(const struct summary *summary);

/* For the caller to free, such as "1.50 MiB"; with a "~" before it if it @is_estimate. */
char *stacks_value_text(enum stack_metric metric, double value, bool is_estimate,
                        const struct screen *screen);

/* How many rows or frames a table has: @usual, unless the options ask for all. */
unsigned stacks_limit(const struct summary *summary, unsigned usual);

/* How many of the @ranked rows are over the threshold in @metric, and among the first @most. */
unsigned stacks_count_shown(const struct summary *summary, const GArray *ranked,
                            enum stack_metric metric, unsigned most);

/*
 * End the row of @grid with the innermost frame's function and location, which are its last two
 * columns. Then add a row for each caller, up to @most frames. Unless that is G_MAXUINT, the
 * details of C++'s library and the arguments of long templates are left out.
 */
void stacks_add_frames(struct grid *grid, const struct stack_row *row, unsigned most);

/* For the row @index: the usual number, or as many as tell it from the others of the first @count.
 */
unsigned stacks_frames_to_show(const struct summary *summary, const GArray *rows, unsigned count,
                               unsigned index);

/* "and 12 more stacks, with ...", for the rows from @shown on. Return their share of @metric. */
double stacks_print_rest(const GArray *ranked, unsigned shown, enum stack_metric metric,
                         bool is_estimate, const struct screen *screen);

/* Whether the view has anything to say on the heap or the locks of @section. */
bool stacks_are_shown(const struct summary *summary, const struct section *section);

/* With an empty line between its parts, and before the first if it @follows_others. */
void stacks_print_section(const struct summary *summary, const struct section *section,
                          bool follows_others, const struct screen *screen);

/* A table by function, or a tree, under @title and the metric's name. */
void stacks_print_profile(const struct summary *summary, const struct profile *profile,
                          const char *title, const struct screen *screen);

void heap_print(const struct summary *summary, const struct heap *heap, const char *title,
                const struct screen *screen);
void heap_print_chart(const struct process_heap *heap, const struct screen *screen);
void locks_print(const struct summary *summary, const struct locks *locks,
                 const struct screen *screen);

/* Those that cannot end, or the others. */
void hangs_print(const struct summary *summary, bool are_endless, const struct screen *screen);

/* The names of the functions, the innermost first. */
json_t *stacks_frames_json(const struct stack *stack);

/* Set the key of @metric. */
void stacks_add_value_json(json_t *object, enum stack_metric metric, double value);

/* Add "heap", "locks" and "hang". */
void stacks_add_json(json_t *report, const struct summary *summary);
json_t *hangs_json(const struct summary *summary);

/* Add the "name" and the "address". */
void lock_add_identity_json(json_t *object, const struct lock *lock);

#endif
