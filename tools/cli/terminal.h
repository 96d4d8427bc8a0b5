/* Standard output as a screen. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "tools/export/grid.h"

struct screen terminal_open(void);

/* Return @status, or STATUS_FAILED if the output could not be written. */
int terminal_close(struct screen *screen, int status);

#endif
