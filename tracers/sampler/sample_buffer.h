/* One thread's samples in the trace. Only that thread may use it. Safe in a signal handler. */
#ifndef CT_SAMPLE_BUFFER_H
#define CT_SAMPLE_BUFFER_H

#include "format/samples.h"
#include "tracers/recorder/path.h"
#include "tracers/recorder/recorder.h"

#include <sys/types.h>

/* It starts as zeros. */
struct ct_sample_buffer {
    struct ct_sampled_thread_record *thread; /* NULL until it is opened */
    struct ct_records records;
    struct ct_tree tree;
    struct ct_sample_times {
        struct ct_sample_times_record *first;
        struct ct_sample_times_record *current;
        unsigned used; /* of the current one's places */
        unsigned capacity;
        uint64_t size; /* of them all */
    } times;
};

/* For a further thread, whose stacks will come in @path. False for lack of room. */
bool ct_sample_buffer_open(struct ct_sample_buffer *buffer, struct ct_store *store, pid_t tid,
                           struct ct_path *path);

/* In the modes log and stream, keep when @amount was added to @node. */
void ct_sample_buffer_keep_time(struct ct_sample_buffer *buffer, const struct ct_recorder *recorder,
                                const struct ct_node_record *node, enum ct_sample_source source,
                                uint64_t amount, uint64_t ticks);

#endif
