/* The floor of any tracing layer in a library of its own. */
#ifndef BENCH_BARE_H
#define BENCH_BARE_H

#include <calltap/base.h>

extern void (*bare_prologue)(void *params);
extern void (*bare_epilogue)(void *params);

CALLTAP_EXPORT_ void bare_enter(void *params);
CALLTAP_EXPORT_ void bare_leave(void *params);

#endif
