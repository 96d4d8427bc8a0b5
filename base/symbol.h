/* The name of the function at an address in this process. It takes no lock, and no malloc(). */
#ifndef CT_SYMBOL_H
#define CT_SYMBOL_H

#include <stddef.h>
#include <stdint.h>

/*
 * Write the name, or "module+0xOFFSET" where it has none, or the address if it is in no module. It
 * is cut to fit @size, with its zero. Return its length. It changes errno.
 */
size_t ct_symbol_name(uintptr_t address, char *text, size_t size);

#endif
