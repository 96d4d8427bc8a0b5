/* Following requests from thread to thread, through steps that come in order of time. */
#ifndef ANALYSIS_REQUESTS_H
#define ANALYSIS_REQUESTS_H

#include "tools/analysis/pairing.h"

struct request {
    const struct site *site; /* of its begin */
    uint64_t id;
    uint64_t number; /* counts from 1 in order of time */
    double begin_ns;
    const struct thread *thread;
};

struct requests;

bool trace_has_requests(const struct trace *trace);

struct requests *requests_new(void);

/* Take in any step. Return the request that it belongs to, until the next call, or NULL. */
const struct request *requests_follow(struct requests *requests, const struct step *step);
void requests_visit_open(const struct requests *requests,
                         void (*visit)(const struct request *request, void *data), void *data);
void requests_free(struct requests *requests);

#endif
