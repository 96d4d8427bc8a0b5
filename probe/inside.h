/* Whether a thread is inside this library, whose own calls of probed functions are not traced. */
#ifndef CT_PROBE_INSIDE_H
#define CT_PROBE_INSIDE_H

#include <stdint.h>

extern __thread struct ct_inside {
    unsigned times;
    uintptr_t frame; /* of the call that it last went in for */
} ct_inside __attribute__((tls_model("initial-exec"), visibility("hidden")));

#endif
