/* Printing JSON whose long lists are never whole in memory. */
#ifndef RENDER_JSON_LIST_H
#define RENDER_JSON_LIST_H

#include "tools/analysis/summary.h"

#include <jansson.h>

/* Enough for a tenth of a nanosecond in a day, and few enough to print 0.1 as 0.1. */
#define JSON_OUR_PRECISION JSON_REAL_PRECISION(15)

struct json_list;

typedef void json_lister(struct json_list *list, const struct summary *summary);

/* An array that stays empty until @lister is asked for its elements. It must not be inside one. */
json_t *json_list_later(json_lister *lister, const struct summary *summary);

/* For a lister. Takes over @element, and returns its index. */
size_t json_list_add(struct json_list *list, json_t *element);

/* Put the elements into all such arrays, for a value that is not to be printed. */
void json_fill_lists(void);

/* Print @value, indented and with a line end, and free it. */
void json_print(json_t *value, FILE *stream);

#endif
