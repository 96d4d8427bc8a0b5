/* A module that burns in a function called NAME. */
#include "burn.h"

void work(void);

static KEPT void NAME(void)
{
    burn(100);
    STAY();
}

void work(void)
{
    NAME();
    STAY();
}
