/* The floor of any tracing layer in a library of its own: it calls two callbacks and no more. */
#include "bare.h"

void (*bare_prologue)(void *params);
void (*bare_epilogue)(void *params);

/* The barriers keep these from becoming tail calls, which a real layer cannot make. */

void bare_enter(void *params)
{
    bare_prologue(params);
    __asm__ volatile("");
}

void bare_leave(void *params)
{
    bare_epilogue(params);
    __asm__ volatile("");
}
