/* Keeping thunks out of sight of the loader's functions, which act for whoever called them. */
#ifndef CT_GUARDS_H
#define CT_GUARDS_H

/* They are in while anybody holds them. What goes wrong becomes a notice. */
void ct_guards_hold(void);
void ct_guards_release(void);

#endif
