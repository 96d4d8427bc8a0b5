/* One request at a time, whichever thread has it; and none while the program forks. */
#ifndef CT_WORK_H
#define CT_WORK_H

#include <stdbool.h>

void ct_work_begin(void);
void ct_work_end(void);

/* For a thread of the program, which the work may itself be waiting for. False if it gave up. */
bool ct_work_begin_soon(void);

/* In the child of fork(): no work is under way. */
void ct_work_after_fork(void);

#endif
