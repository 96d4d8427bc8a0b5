/* The layout of a trace's events. docs/trace-format.md describes it. */
#ifndef CT_EVENTS_H
#define CT_EVENTS_H

#include "format/layout.h"

/* The thread whose events follow. */
struct ct_writer {
    uint64_t start_ticks;
    uint32_t tid;
    uint32_t number; /* counts the buffer's threads from 1 */
    char name[CT_THREAD_NAME_SIZE];
};

enum ct_segment_flag {
    CT_SEGMENT_HAS_SHORT_EVENTS = 1,

    /*
     * Its calls end in stack order, all open ones are listed, and no time is out of place. Then the
     * headers alone tell in which segments a long call begins and ends.
     */
    CT_SEGMENT_IS_REGULAR = 2,
};

/*
 * A chunk of events. Then come the 32-bit site ids of the calls that were open when it began, the
 * innermost first, padded to 8 bytes; then the events.
 */
struct ct_segment {
    struct ct_chunk chunk;
    uint64_t sequence; /* counts the buffer's segments from 1; 0 while a ring reuses this one */
    uint64_t events_before;
    uint64_t base_ticks;
    struct ct_writer writer;
    uint32_t open_calls;
    uint16_t closed_calls; /* of those, how many end in it */
    uint16_t flags;
    uint64_t older; /* offsets, for the writing process alone */
    uint64_t newer;
};

/* An event is one word: ticks since the base, then the site id, then in the lowest bits the type.
 */
enum {
    CT_TYPE_BITS = 3,
    CT_SITE_BITS = 20,
    CT_TIME_SHIFT = CT_TYPE_BITS + CT_SITE_BITS,
    CT_TIME_BITS = 64 - CT_TIME_SHIFT,
};

/*
 * A word of type 0 has two short events, or one and then zeros. Each is 32 bits: the ticks since
 * the event before it, then the site id plus 1, then whether it is an end or a begin, then the
 * type.
 */
enum {
    CT_SHORT_IS_END = 1 << CT_TYPE_BITS,
    CT_SHORT_SITE_SHIFT = CT_TYPE_BITS + 1,
    CT_SHORT_SITE_BITS = 13,
    CT_SHORT_TIME_SHIFT = CT_SHORT_SITE_SHIFT + CT_SHORT_SITE_BITS,
    CT_SHORT_TIME_BITS = 32 - CT_SHORT_TIME_SHIFT,
};

/* Zeros are none. A second half is either all zeros, or as sound as the first. */
static inline bool ct_word_is_short(uint64_t word)
{
    const uint64_t type_mask = (1 << CT_TYPE_BITS) - 1;

    return (word & (type_mask << 32 | type_mask)) == 0 && (uint32_t)word != 0;
}

/* Past all ids, if its field is 0. */
static inline uint32_t ct_short_site_id(uint32_t half)
{
    return (half >> CT_SHORT_SITE_SHIFT) % (1 << CT_SHORT_SITE_BITS) - 1;
}

enum ct_event_type {
    CT_EVENT_BEGIN = 1,
    CT_EVENT_END = 2,
    CT_EVENT_POINT = 3,
    CT_EVENT_HAS_PAYLOAD = 4, /* with one of those: a struct ct_payload and values follow */
    CT_EVENT_META = 4,        /* alone: the site is a ct_meta, and the time counts its words */
};

enum ct_meta {
    CT_META_BASE = 1, /* a new base, in ticks */
    CT_META_BEGAN_AT, /* when the call began that ends next, since it may not be the innermost */
    CT_META_WRITER,   /* a struct ct_writer */
    CT_META_LOST,     /* first in a segment: how many events found no room before it */
    CT_META_VALUE,    /* a struct ct_event_value, which belongs to the event before it */
};

struct ct_event_value {
    uint32_t site;
    uint32_t metric;
    int64_t value;
};

enum ct_payload_flag {
    CT_PAYLOAD_LEFT = 1,          /* no end after all: the call seems to have been left */
    CT_PAYLOAD_KNOWS_FAILURE = 2, /* the site's hints say what a failure is */
    CT_PAYLOAD_HAS_ERRNO = 4,     /* and this is one, which sets errno */
};

struct ct_payload {
    uint16_t words; /* that follow */
    uint8_t outcome;
    uint8_t flags;
    int32_t error;
};

/*
 * A value is its bytes, at most CT_MAX_VALUE_SIZE, padded to 8. A string's pointer is followed by
 * 16 bits of length and flags and then by the text, padded together.
 */
enum {
    CT_MAX_VALUE_SIZE = 32,
    CT_MAX_STRING = 256,
    CT_STRING_LENGTH_MASK = 0x3fff,
    CT_STRING_CUT = 0x4000,
    CT_STRING_UNREAD = 0x8000,
    CT_MAX_VALUES = 21,
};

/*
 * After the values come descriptions: what only the process could put into words, such as a struct
 * behind a pointer. Each is this head and a text, padded together. In an end, an argument's is what
 * the function has written through it.
 */
struct ct_description_head {
    uint16_t index; /* of an argument, or their count for the result */
    uint16_t length;
};

#endif
