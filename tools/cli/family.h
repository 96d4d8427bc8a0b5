/* The descendants of a process, as they come and run other programs. */
#ifndef CLI_FAMILY_H
#define CLI_FAMILY_H

#include "tools/attach/image.h"

struct family;

struct family *family_new(const struct image *head);

/* @family may be NULL. */
void family_free(struct family *family);

/* Say that @pid, with the program that it runs now, has been taken in. */
void family_note(struct family *family, const struct image *image);

/* The pids that are to be taken in now; each comes once for each program that it runs. */
GArray *family_look(struct family *family);

/* Whether the next look may give one that the last has seen. */
bool family_awaits_any(const struct family *family);

#endif
