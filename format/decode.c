/*
 * Decoding events and their values, from memory that may be damaged.
 *
 * An event is one word: its time since the base, its site and its type; or half of one, with its
 * time since the last. A payload may follow, and says its own length. Meta words set the base, the
 * writer or the next end's begin, and say their length too, so a kind from a later version is
 * skipped. Values carry no types; the caller has those from the site's record.
 *
 * Every length is compared with the words that are left before it is used. At the first thing that
 * is not whole or makes no sense, the decoder stops and stays there, so the caller can tell damage
 * from the end, and no event is made up.
 */
#include "format/decode.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WORD sizeof(uint64_t)

uint64_t ct_segment_events_offset(const struct ct_segment *segment)
{
    if (segment->open_calls > segment->chunk.used)
        return 0;

    uint64_t offset = sizeof *segment + ct_round_up(segment->open_calls * sizeof(uint32_t), WORD);

    return offset <= segment->chunk.used && segment->chunk.used % WORD == 0 ? offset : 0;
}

void ct_decoder_start(struct ct_decoder *decoder, const struct ct_segment *segment)
{
    *decoder = (struct ct_decoder){.base_ticks = segment->base_ticks,
                                   .last_ticks = segment->base_ticks,
                                   .has_short_events = segment->flags & CT_SEGMENT_HAS_SHORT_EVENTS,
                                   .writer = segment->writer};
}

static size_t words_left(const struct ct_words *words)
{
    return (size_t)(words->end - words->at);
}

/* Kinds from a later version are skipped. */
static bool take_meta(struct ct_decoder *decoder, uint32_t kind, uint64_t count)
{
    const uint64_t *data = decoder->words.at + 1;

    if (count == 0 || count >= words_left(&decoder->words))
        return false;
    if (kind == CT_META_BASE)
        decoder->base_ticks = *data;
    else if (kind == CT_META_BEGAN_AT)
        decoder->began_at = *data;
    else if (kind == CT_META_LOST)
        decoder->lost = *data;
    else if (kind == CT_META_WRITER && count * WORD >= sizeof decoder->writer)
        memcpy(&decoder->writer, data, sizeof decoder->writer);
    decoder->words.at = data + count;
    return true;
}

static bool take_payload(struct ct_words *words, struct ct_event *event)
{
    if (words_left(words) < 2)
        return false;
    memcpy(&event->payload, words->at + 1, sizeof event->payload);
    if (words_left(words) - 2 < event->payload.words)
        return false;
    event->values = (struct ct_words){words->at + 2, words->at + 2 + event->payload.words};
    words->at += 1 + event->payload.words;
    return true;
}

static bool take_short(struct ct_decoder *decoder, uint32_t half, struct ct_event *event)
{
    decoder->last_ticks += half >> CT_SHORT_TIME_SHIFT;
    event->type = half & CT_SHORT_IS_END ? CT_EVENT_END : CT_EVENT_BEGIN;
    event->site_id = ct_short_site_id(half);
    event->ticks = decoder->last_ticks;
    event->began_at = 0;
    event->has_payload = false;
    return true;
}

bool ct_decoder_next(struct ct_decoder *decoder, struct ct_event *event)
{
    uint32_t half = decoder->second_half;

    decoder->second_half = 0;
    if (half != 0)
        return take_short(decoder, half, event);
    while (words_left(&decoder->words) > 0) {
        uint64_t word = *decoder->words.at;
        unsigned type = word % (1 << CT_TYPE_BITS);

        if (ct_word_is_short(word) && decoder->has_short_events) {
            decoder->second_half = word >> 32;
            decoder->words.at++;
            return take_short(decoder, (uint32_t)word, event);
        }
        event->site_id = (word >> CT_TYPE_BITS) % (1 << CT_SITE_BITS);
        if (type == CT_EVENT_META) {
            const uint64_t *data = decoder->words.at + 1;

            if (!take_meta(decoder, event->site_id, word >> CT_TIME_SHIFT))
                return false;
            if (event->site_id == CT_META_VALUE &&
                (word >> CT_TIME_SHIFT) * WORD >= sizeof event->metric) {
                *event = (struct ct_event){.type = CT_EVENT_META};
                memcpy(&event->metric, data, sizeof event->metric);
                return true;
            }
            continue;
        }
        event->has_payload = type & CT_EVENT_HAS_PAYLOAD;
        if (type == 0 || (event->has_payload && !take_payload(&decoder->words, event)))
            return false;
        event->type = type & ~CT_EVENT_HAS_PAYLOAD;
        event->ticks = decoder->last_ticks = decoder->base_ticks + (word >> CT_TIME_SHIFT);
        event->began_at = decoder->began_at;
        decoder->began_at = 0;
        decoder->words.at++;
        return true;
    }
    return false;
}

static double real_of(const void *bytes, uint32_t size)
{
    union {
        float single;
        double normal;
        long double wide;
    } real;

    if (size != sizeof real.single && size != sizeof real.normal && size != sizeof real.wide)
        return NAN;
    memcpy(&real, bytes, size);
    if (size == sizeof real.single)
        return real.single;
    return size == sizeof real.normal ? real.normal : (double)real.wide;
}

static bool take_text(struct ct_words *values, struct ct_value *value)
{
    uint16_t head;

    if (words_left(values) == 0)
        return false;
    memcpy(&head, values->at, sizeof head);
    value->length = head & CT_STRING_LENGTH_MASK;
    value->is_cut = head & CT_STRING_CUT;
    value->text = head & CT_STRING_UNREAD ? NULL : (const char *)values->at + sizeof head;

    size_t count = ct_round_up(sizeof head + value->length, WORD) / WORD;

    if (count > words_left(values))
        return false;
    values->at += count;
    return true;
}

bool ct_value_next(struct ct_words *values, enum calltap_type type, uint32_t size,
                   struct ct_value *value)
{
    size_t count = ct_round_up(size < CT_MAX_VALUE_SIZE ? size : CT_MAX_VALUE_SIZE, WORD) / WORD;

    if (count > words_left(values))
        return false;
    *value = (struct ct_value){.type = type, .size = size, .bytes = values->at};
    if (count > 0) {
        unsigned unused_bits = size < WORD ? 8 * (WORD - size) : 0;
        uint64_t high = *values->at << unused_bits;

        value->bits = type == CALLTAP_TYPE_SIGNED ? (uint64_t)((int64_t)high >> unused_bits)
                                                  : high >> unused_bits;
    }
    if (type == CALLTAP_TYPE_FLOAT)
        value->real = real_of(values->at, size);
    values->at += count;
    return type != CALLTAP_TYPE_STRING || take_text(values, value);
}

bool ct_description_next(struct ct_words *words, struct ct_description *description)
{
    struct ct_description_head head;

    if (words_left(words) == 0)
        return false;
    memcpy(&head, words->at, sizeof head);

    size_t count = ct_round_up(sizeof head + head.length, WORD) / WORD;

    if (count > words_left(words))
        return false;
    *description =
        (struct ct_description){(const char *)words->at + sizeof head, head.length, head.index};
    words->at += count;
    return true;
}
