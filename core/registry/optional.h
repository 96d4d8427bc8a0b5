/* The library's half of the handshake with modules that do not link it, and with its own copies. */
#ifndef CT_OPTIONAL_H
#define CT_OPTIONAL_H

#include <stdbool.h>

/*
 * Take in the modules that wait, and let later ones find this library. Return false, with none of
 * that done, if the process's symbols lead to another copy.
 */
bool ct_optional_start(void);

/* Whether the executable has optional sites, which register after all libraries have started. */
bool ct_optional_is_in_program(void);

/* A tracer is being enabled. Say, once, if there is a copy whose sites it cannot see. */
void ct_optional_explain_copies(void);

#endif
