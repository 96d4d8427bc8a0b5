/* Choosing among a buffer's segments by their headers, which are an index of its events. */
#ifndef READ_NATIVE_SEGMENTS_H
#define READ_NATIVE_SEGMENTS_H

#include "tools/read/native_index.h"

static inline const struct ct_segment *segment_at(const struct thread_buffer *buffer,
                                                  unsigned index)
{
    return &g_array_index(buffer->segments, struct segment, index).header;
}

/* How few calls are open at some moment of it. */
static inline unsigned lowest_depth_in(const struct ct_segment *segment)
{
    return segment->open_calls - segment->closed_calls;
}

/* Whether it has all events of one thread from its start, in regular segments. */
bool buffer_is_regular(const struct native *native, const struct thread_buffer *buffer);

/* Those of a regular buffer that may have events between these times. It is never empty. */
struct segment_range segments_between(const struct native *native,
                                      const struct thread_buffer *buffer, double from_ns,
                                      double to_ns);

#endif
