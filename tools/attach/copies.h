/* Copies of the modules that cannot be found by their paths, as a container's, beside the traces.
 */
#ifndef ATTACH_COPIES_H
#define ATTACH_COPIES_H

#include "tools/attach/image.h"

struct copies;

/* @folder is that of the traces. */
struct copies *copies_new(const char *folder);

/* Open those that @image has now, since the process may be gone by the end. */
void copies_note(struct copies *copies, struct image *image);

/* Write them, and free @copies. */
bool copies_finish(struct copies *copies, GError **error);

#endif
