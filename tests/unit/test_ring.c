/* A ring, against the list of all the events that were put into it. */
#include "property.h"

#include "format/checksum.h"
#include "format/decode.h"
#include "tracers/recorder/ring.h"

#include <string.h>

enum {
    MAX_EVENTS = 40000,
    MAX_PAYLOAD = 12,
    MAX_SEGMENTS = 1024,
    STORE_SIZE = 1 << 24,
    WORD = 8,
};

struct model_event {
    uint64_t ticks;
    uint32_t site;
    unsigned type;
    unsigned words; /* of its payload, with the header; 0 without one */
};

static struct ct_ring ring;
static struct ct_ring_limits limits;
static struct ct_thread_record thread;
static struct ct_ring_context context;
static struct model_event events[MAX_EVENTS];
static unsigned event_count;

/* What ct_ring_copy() gave, the newest first. */
static struct ct_segment *copies[MAX_SEGMENTS];
static unsigned copy_count;
static unsigned undone_copies;

static void start_ring(uint64_t size)
{
    ct_store_close(context.store);
    context = (struct ct_ring_context){.limits = &limits, .thread = &thread, .buffer_id = 7};
    assert_int_equal(ct_store_create(NULL, STORE_SIZE, (struct ct_store_owner){0}, &context.store),
                     0);
    limits = (struct ct_ring_limits){.size = size, .segment_size = 1024 << random_below(4)};
    ring = (struct ct_ring){0};
    thread = (struct ct_thread_record){0};
    event_count = 0;
}

static uint64_t random_ring_size(void)
{
    return 16384 + random_below(50000);
}

static uint64_t value_of(unsigned event, unsigned word)
{
    return (uint64_t)event << 32 | word;
}

/* Now and then the time is too far from the base for an event's word. */
static void put_events(unsigned count)
{
    for (unsigned i = 0; i < count; i++, event_count++) {
        struct model_event *event = &events[event_count];

        assert_true(event_count < MAX_EVENTS);
        event->ticks = event_count == 0 ? 0 : event[-1].ticks;
        event->ticks += random_magnitude(one_in(20) ? 44 : 16);
        event->site = random_magnitude(CT_SITE_BITS);
        event->type = CT_EVENT_BEGIN + random_below(3);
        event->words = one_in(2) ? 0 : 1 + random_below(MAX_PAYLOAD);
        assert_true(ct_ring_make_room(&ring, &context, 1 + event->words, event->ticks));

        uint64_t *words = ct_ring_next_word(&ring);

        assert_true((uint32_t *)(words + 1 + event->words) <= ring.end);
        for (unsigned word = 0; word < event->words; word++)
            words[1 + word] = word == 0 ? event->words - 1 : value_of(event_count, word);
        if (event->words == 0 && event->type != CT_EVENT_POINT)
            ct_ring_put_bare(&ring, event->type, event->site, event->ticks);
        else
            ct_ring_put(&ring, event->type | (event->words > 0 ? CT_EVENT_HAS_PAYLOAD : 0),
                        event->site, event->ticks, event->words);
    }
}

/* The writer goes on between the copies of the header and of the body, as another thread may. */
static int copy_segment(void *most_new_events, const struct ct_segment *header, const void *body,
                        size_t size)
{
    struct ct_segment *copy = test_malloc(sizeof *header + size);

    assert_true(copy_count < MAX_SEGMENTS);
    copies[copy_count++] = copy;
    *copy = *header;
    put_events(random_below(*(unsigned *)most_new_events + 1));
    memcpy(copy + 1, body, size);
    return 0;
}

static void drop_copy(void *unused)
{
    (void)unused;
    test_free(copies[--copy_count]);
    undone_copies++;
}

static void copy_ring(unsigned most_new_events)
{
    const struct ct_ring_copier copier = {
        .copy = copy_segment, .undo = drop_copy, .context = &most_new_events};

    copy_count = 0;
    assert_int_equal(ct_ring_copy(context.store, &thread, UINT64_MAX, &copier), 0);
}

/* Return the number of the event after its last. */
static unsigned check_segment(const struct ct_segment *segment)
{
    const uint64_t *start = (const uint64_t *)segment;
    unsigned number = segment->events_before;
    struct ct_decoder decoder;
    struct ct_event event;

    ct_decoder_start(&decoder, segment);
    decoder.words = (struct ct_words){start + ct_segment_events_offset(segment) / WORD,
                                      start + segment->chunk.used / WORD};
    for (; ct_decoder_next(&decoder, &event); number++) {
        assert_true(number < event_count);
        assert_int_equal(event.ticks, events[number].ticks);
        assert_int_equal(event.site_id, events[number].site);
        assert_int_equal(event.type, events[number].type);
        assert_int_equal(event.has_payload ? 1 + event.payload.words : 0, events[number].words);
        for (unsigned word = 1; word < events[number].words; word++)
            assert_int_equal(event.values.at[word - 1], value_of(number, word));
    }
    assert_ptr_equal(decoder.words.at, decoder.words.end);
    return number;
}

/* The copies hold the events up to @end with none missing. Free them, and return the first's
 * number. */
static unsigned check_copies(unsigned end)
{
    for (unsigned i = 0; i < copy_count; i++) {
        /* A later event can fill the free half of the newest word while that is copied. */
        assert_in_range(check_segment(copies[i]), end, end + (i == 0));
        end = copies[i]->events_before;
        test_free(copies[i]);
    }
    return end;
}

static uint64_t bytes_in_chunks(void)
{
    uint64_t offset = 0;
    uint64_t sum = 0;

    for (const struct ct_chunk *chunk; (chunk = ct_store_next_chunk(context.store, &offset));)
        sum += chunk->size;
    return sum;
}

PROPERTY(stream_keeps_every_event_and_sums_each_finished_segment, 40)
{
    uint64_t offset = 0;

    start_ring(UINT64_MAX);
    put_events(1 + random_below(5000));
    copy_ring(0);
    assert_int_equal(check_copies(event_count), 0);
    for (const struct ct_chunk *chunk; (chunk = ct_store_next_chunk(context.store, &offset));)
        assert_int_equal(chunk->checksum,
                         chunk == &ring.segment->chunk ? 0 : ct_chunk_checksum(chunk));
}

PROPERTY(ring_stays_within_its_size_and_gives_up_only_its_oldest_segment, 40)
{
    start_ring(random_ring_size());
    for (int round = 0; round < 10; round++) {
        uint64_t copied = 0;

        put_events(1 + random_below(1000));
        copy_ring(0);
        for (unsigned i = 0; i < copy_count; i++)
            copied += copies[i]->chunk.size;
        assert_int_equal(copied, bytes_in_chunks());
        assert_true(copied <= limits.size);
        if (check_copies(event_count) > 0)
            assert_true(copied + 1024 > limits.size);
    }
}

PROPERTY(copy_that_the_writer_overtakes_is_true_as_far_as_it_goes, 40)
{
    undone_copies = 0;
    start_ring(random_ring_size());
    put_events(3000);
    while (undone_copies < 3) {
        unsigned end = event_count;

        copy_ring(random_magnitude(11));
        check_copies(end);
    }
}

PROPERTY(event_that_no_segment_can_hold_is_refused_and_overwrites_nothing, 40)
{
    start_ring(random_ring_size());
    put_events(4000);
    copy_ring(0);

    unsigned oldest = check_copies(event_count);

    assert_false(ct_ring_make_room(&ring, &context, limits.segment_size / WORD, ring.base_ticks));
    assert_int_equal(errno, CT_CAUSE_LOG_SIZE);
    copy_ring(0);
    assert_int_equal(check_copies(event_count), oldest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        property_test(stream_keeps_every_event_and_sums_each_finished_segment),
        property_test(ring_stays_within_its_size_and_gives_up_only_its_oldest_segment),
        property_test(copy_that_the_writer_overtakes_is_true_as_far_as_it_goes),
        property_test(event_that_no_segment_can_hold_is_refused_and_overwrites_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
