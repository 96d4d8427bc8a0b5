/* The profiler's prologues and epilogues. */
#ifndef CT_CALLBACKS_H
#define CT_CALLBACKS_H

#include <calltap/tracer.h>

calltap_selector ct_profiler_select;

#endif
