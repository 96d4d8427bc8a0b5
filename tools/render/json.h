/* Users' text and our numbers as JSON values. */
#ifndef RENDER_JSON_H
#define RENDER_JSON_H

#include "tools/render/json_list.h"

json_t *json_text(const char *bytes);

/* null for "". */
json_t *json_known_text(const char *bytes);
json_t *json_texts(const GPtrArray *texts);
json_t *json_key(const struct group *group);

json_t *json_count(uint64_t value);

/* To one part in @parts; null for what is unknown. */
json_t *json_rounded(double number, double parts);
json_t *json_ns(double ns);

/* An integer if it is whole. */
json_t *json_number(double number);

json_t *json_lost_events(const struct losses *losses);
json_t *json_processes(const GPtrArray *processes);

json_t *json_metrics(const GPtrArray *metrics);
json_t *json_metric_values(const metric_values *values);

/* Add the count, the times from @first on, and the metrics if there are any. */
void json_add_times(json_t *object, const struct totals *totals, enum time_index first);

/* Add the errors, the bytes, the sum, and how the values are spread. */
void json_add_figures(json_t *object, const struct totals *totals);

/* Add the program, the pid and the thread, as far as @label has them. */
void json_add_label(json_t *object, const struct thread_label *label);

#endif
