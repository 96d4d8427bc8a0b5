/* Events as printable text, appended to a line. */
#ifndef RENDER_DESCRIBE_H
#define RENDER_DESCRIBE_H

#include "tools/analysis/pairing.h"

void describe_value(GString *line, const struct site_arg *arg, const struct ct_value *value);

/* "domain:name", with the arguments if they were recorded. */
void describe_begin(GString *line, const struct event *event);

/* Such as "*length". */
char *describe_output_name(const struct site *site, const struct ct_description *output);

/* " = result" and errno, if they were recorded. */
void describe_result(GString *line, const struct step *end);
bool describe_shows_errno(const struct step *end);

/* A mark, a counter, a step of the request @number (0 if unknown), or a log statement's message. */
void describe_point(GString *line, const struct event *event, uint64_t number);

#endif
