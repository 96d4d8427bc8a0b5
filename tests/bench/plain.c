/* The function of plain.h alone, for a library with a layer and one without. */
#include "plain.h"

int subject_plain(int value)
{
    return value + 1;
}
