/* Making a site of each function that the program takes from its libraries. */
#ifndef CT_IMPORTS_H
#define CT_IMPORTS_H

/* They are sites while anybody holds them. Under the loader's lock. What goes wrong becomes a
 * notice. */
void ct_imports_hold(void);
void ct_imports_release(void);

#endif
