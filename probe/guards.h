/* Keeping thunks out of sight of the loader's functions, which act for whoever called them. */
#ifndef CT_GUARDS_H
#define CT_GUARDS_H

#include <stdint.h>

/*
 * They are in while anybody holds them: for ever with a @session of 0, and else put in by that
 * session's command. What goes wrong becomes a notice.
 */
void ct_guards_hold(uint64_t session);
void ct_guards_release(void);

#endif
