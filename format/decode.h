/* Decoding events and their values, from memory that may be damaged. */
#ifndef CT_DECODE_H
#define CT_DECODE_H

#include "format/events.h"

#include <calltap/site.h>

struct ct_words {
    const uint64_t *at;
    const uint64_t *end;
};

struct ct_decoder {
    struct ct_words words;
    uint64_t base_ticks;
    uint64_t last_ticks;
    uint32_t second_half; /* of the word before those, until it is taken */
    bool has_short_events;
    uint64_t began_at;
    uint64_t lost; /* events that were said to be missing, until the reader clears this */
    struct ct_writer writer;
};

struct ct_event {
    enum ct_event_type type; /* begin, end or point; or meta, with nothing but a metric's value */
    uint32_t site_id;
    uint64_t ticks;
    uint64_t began_at; /* for an end that may be out of stack order, else 0 */
    bool has_payload;
    struct ct_payload payload;
    struct ct_words values;
    struct ct_event_value metric;
};

/* Where the events of @segment start, or 0 if its header is damaged. */
uint64_t ct_segment_events_offset(const struct ct_segment *segment);

void ct_decoder_start(struct ct_decoder *decoder, const struct ct_segment *segment);

/* Return false at the end of the words, or before an event that is not whole or makes no sense. */
bool ct_decoder_next(struct ct_decoder *decoder, struct ct_event *event);

struct ct_value {
    enum calltap_type type;
    uint32_t size;
    const void *bytes; /* CT_MAX_VALUE_SIZE at most */
    uint64_t bits;     /* of an integer, extended by its sign, or of a pointer */
    double real;       /* NaN for a format that this machine does not have */
    const char *text;  /* of a string that could be read, else NULL; no zero ends it */
    unsigned length;
    bool is_cut;
    const char *description; /* that the process gave it, or NULL; no zero ends it */
    unsigned description_length;
};

/* Take one value off @values. Return false if it is not there. */
bool ct_value_next(struct ct_words *values, enum calltap_type type, uint32_t size,
                   struct ct_value *value);

struct ct_description {
    const char *text;
    unsigned length;
    unsigned index;
};

/* Take one off the @words that follow an event's values. */
bool ct_description_next(struct ct_words *words, struct ct_description *description);

#endif
