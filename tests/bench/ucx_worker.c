/* The same scope in UCX's profiler. */
#include "loop.h"

#include <ucs/profile/profile_on.h>

LOOP(scope, UCS_PROFILE_NAMED_CALL_VOID("scope", (void), 0))

int main(int argc, char **argv)
{
    static const struct loop loops[] = {
        {"scope", scope, NULL},
        {NULL, NULL, NULL},
    };

    return time_loop(loops, argc, argv);
}
