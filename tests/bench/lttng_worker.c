/* The same scope and call between two of LTTng's tracepoints. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"

#include "loop.h"
#include "plain.h"

LOOP(scope, lttng_ust_tracepoint(bench, begin); lttng_ust_tracepoint(bench, end))
LOOP(call, lttng_ust_tracepoint(bench, begin); subject_plain((int)i);
     lttng_ust_tracepoint(bench, end))

int main(int argc, char **argv)
{
    static const struct loop loops[] = {
        {"scope", scope, NULL},
        {"call", call, NULL},
        {NULL, NULL, NULL},
    };

    return time_loop(loops, argc, argv);
}
