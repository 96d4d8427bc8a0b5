/* An event's values under their names, for the formats that programs read. */
#ifndef RENDER_FIELDS_H
#define RENDER_FIELDS_H

#include "tools/analysis/pairing.h"

/* @text is NULL for a null pointer. Else it is the user's own, unless it @is_json: a number or a
 * truth value that JSON has as it is. */
typedef void field_visitor(const char *name, const char *text, bool is_json, void *data);

/* Visit the arguments; or of an end "return", what it wrote, "errno", and "skipped" or "unwound".
 */
void fields_visit(const struct step *step, field_visitor *visit, void *data);

#endif
