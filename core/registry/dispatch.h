/* The path of a traced call. */
#ifndef CT_DISPATCH_H
#define CT_DISPATCH_H

#include "core/registry/array.h"

/* Set the array's run_prologues and run_epilogues to suit its entries. */
void ct_dispatch_choose_runners(struct ct_array *array);

/* Run one of the guarded callbacks of the call's entry. */
void ct_dispatch_run_guarded(calltap_call *call, union ct_callback callback);

#endif
