/* Telling whether a stopped thread can be borrowed to call pthread_create(). */
#ifndef ATTACH_SAFE_POINT_H
#define ATTACH_SAFE_POINT_H

#include "tools/attach/x86_64/tracee.h"

struct safe_points;

/* It is of use until @image is refreshed. */
struct safe_points *safe_points_new(const struct image *image);
void safe_points_free(struct safe_points *points);

/* Return NULL, or where it is instead, as in "in the loader". */
const char *safe_points_check(struct safe_points *points, const struct tracee *tracee);

/* Call @visit with the address of each signal frame that may be on its stack, and the saved rip. */
void signal_frames_visit(const struct tracee *tracee,
                         void (*visit)(uint64_t frame, uint64_t rip, void *data), void *data);

#endif
