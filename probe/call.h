/* The path of a probed call. The stubs in assembly call these. */
#ifndef CT_PROBE_CALL_H
#define CT_PROBE_CALL_H

#include "probe/machine.h"
#include "probe/probe.h"

#include <unwind.h>

#pragma GCC visibility push(hidden)

/* @frame is the caller's stack pointer. Return whether the call has been counted, and is to go on.
 */
bool ct_probe_pass(struct ct_registers *registers, uintptr_t frame, const struct ct_probe *probe);

/* If not. Return whether the stub is to go on through a thunk. */
bool ct_probe_enter(struct ct_registers *registers, uintptr_t frame, const struct ct_probe *probe);
void ct_probe_leave(struct ct_registers *registers, uintptr_t frame);

/* The thunks' personality routine sends an exception to a landing pad, which calls the next one. */
_Unwind_Reason_Code ct_probe_personality(int version, _Unwind_Action actions,
                                         _Unwind_Exception_Class kind,
                                         struct _Unwind_Exception *exception,
                                         struct _Unwind_Context *context);
void ct_probe_unwind(struct _Unwind_Exception *exception, uintptr_t frame,
                     uintptr_t return_address);

/* Between these, the calling thread's probed calls are this library's own, and pass untraced. */
void ct_probe_calls_pause(void);
void ct_probe_calls_resume(void);

#pragma GCC visibility pop

#endif
