/* Idle sites in a program that has nothing of calltap: a scope, and a function behind a layer. */
#define CALLTAP_OPTIONAL

#include "loop.h"
#include "plain.h"

#include <calltap/annotate.h>

LOOP(scope, CALLTAP_SCOPE("scope"))
LOOP(plain_call, subject_plain((int)i))

int main(int argc, char **argv)
{
    static const struct loop loops[] = {
        {"scope", scope, NULL},
        {"plain_call", plain_call, NULL},
        {NULL, NULL, NULL},
    };

    return time_loop(loops, argc, argv);
}
