/* What the preloaded parts tell the registry. They are installed with it, so this may change. */
#ifndef CALLTAP_DETAIL_PRELOAD_H
#define CALLTAP_DETAIL_PRELOAD_H

#include <calltap/base.h>

/* The calling thread is about to clone() a child that will run beside it, on its TLS. */
CALLTAP_EXPORT_ void calltap_private_sharing_tls(void);

/* The calling thread is about to longjmp() to the frame whose stack pointer is @target. */
CALLTAP_EXPORT_ void calltap_private_jumping(uintptr_t target);

/* The process is about to start another. */
CALLTAP_EXPORT_ void calltap_private_spawning(void);

/*
 * The libraries' constructors have run, and the program's are next. If a plug-in's expression is
 * wrong, @before_refusal runs and the process ends.
 */
CALLTAP_EXPORT_ void calltap_private_libraries_started(bool program_has_sites,
                                                       void (*before_refusal)(void));

#endif
