/* A store hands out chunks that are whole, apart and within its limit, and gets them into its file.
 */
#include "property.h"

#include "format/checksum.h"
#include "tracers/recorder/store.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    THREADS = 4,
    SIZES = 64,
    LARGEST_STORE = 1 << 21,
};

/* It takes chunks until one is refused, and fills each with its number. */
struct taker {
    uint32_t number;
    enum ct_share share;
    uint32_t sizes[SIZES];
    unsigned taken;
    bool has_found_old_bytes;
    int cause;
};

static struct ct_store *store;
static uint64_t max_size;
static int times_given_up;
static char folder[PATH_MAX / 2];
static _Alignas(uint64_t) char file_bytes[LARGEST_STORE];

static void note_giving_up(void *unused)
{
    (void)unused;
    times_given_up++;
}

static void create_store(bool is_file)
{
    const struct ct_store_owner owner = {.on_given_up = note_giving_up};
    char stem[PATH_MAX];

    snprintf(stem, sizeof stem, "%s/trace", folder);
    max_size =
        CT_SMALLEST_TRACE_LIMIT * (1 + random_below(LARGEST_STORE / CT_SMALLEST_TRACE_LIMIT));
    times_given_up = 0;
    assert_int_equal(ct_store_create(is_file ? stem : NULL, max_size, owner, &store), 0);
}

/* Close the store, and move its file into file_bytes. */
static size_t take_file(void)
{
    FILE *file = fopen(ct_store_path(store), "rb");

    assert_non_null(file);
    unlink(ct_store_path(store));
    ct_store_close(store);

    size_t size = fread(file_bytes, 1, sizeof file_bytes, file);

    fclose(file);
    return size;
}

static struct taker make_taker(uint32_t number, enum ct_share share)
{
    struct taker taker = {.number = number, .share = share};

    for (int i = 0; i < SIZES; i++)
        taker.sizes[i] = CT_CHUNK_ALIGNMENT * (1 + random_magnitude(6));
    return taker;
}

static bool is_filled_with(const struct ct_chunk *chunk, char value)
{
    const char *bytes = (const char *)(chunk + 1);

    return *bytes == value && memcmp(bytes, bytes + 1, chunk->size - sizeof *chunk - 1) == 0;
}

static void *take_chunks(void *data)
{
    struct taker *taker = data;

    for (;; taker->taken++) {
        struct ct_chunk *chunk =
            ct_store_take_chunk(store, CT_CHUNK_RECORDS, taker->number,
                                taker->sizes[taker->taken % SIZES], taker->share);

        if (chunk == NULL)
            break;
        taker->has_found_old_bytes |= !is_filled_with(chunk, 0);
        memset(chunk + 1, (int)taker->number, chunk->size - sizeof *chunk);
        chunk->used = chunk->size;
    }
    taker->cause = errno;
    return NULL;
}

/* Each taker's chunks come in the order of their taking, and nobody else has written to them. */
static void check_chunks(const struct taker *takers, unsigned taker_count)
{
    unsigned found[THREADS] = {0};
    uint64_t offset = 0;

    for (const struct ct_chunk *chunk; (chunk = ct_store_next_chunk(store, &offset)) != NULL;) {
        assert_in_range(chunk->buffer_id, 1, taker_count);

        unsigned index = chunk->buffer_id - 1;

        assert_int_equal(chunk->size, takers[index].sizes[found[index]++ % SIZES]);
        assert_true(offset <= max_size / 8 * takers[index].share);
        assert_true(offset <= ct_store_header(store)->size);
        assert_true(is_filled_with(chunk, (char)chunk->buffer_id));
        assert_true(ct_store_has_address(store, (const char *)chunk + chunk->size - 1));
    }
    for (unsigned i = 0; i < taker_count; i++) {
        assert_int_equal(found[i], takers[i].taken);
        assert_false(takers[i].has_found_old_bytes);
        assert_int_equal(takers[i].cause, CT_CAUSE_MAX_SIZE);
    }
}

PROPERTY(each_share_is_filled_and_leaves_room_for_the_next, 20)
{
    static const enum ct_share shares[THREADS] = {CT_SHARE_NEW_BUFFERS, CT_SHARE_LONGER_RINGS,
                                                  CT_SHARE_EVENTS, CT_SHARE_ALL};
    const uint64_t largest_chunk = CT_CHUNK_ALIGNMENT * 64;
    struct taker takers[THREADS];

    create_store(false);
    for (int i = 0; i < THREADS; i++) {
        takers[i] = make_taker(i + 1, shares[i]);
        take_chunks(&takers[i]);
        assert_true(ct_store_header(store)->size + 2 * largest_chunk > max_size / 8 * shares[i]);
    }
    check_chunks(takers, THREADS);
    assert_int_equal(ct_store_header(store)->refusals[0].cause, CT_CAUSE_MAX_SIZE);
    ct_store_close(store);
}

PROPERTY(threads_never_get_the_same_bytes, 20)
{
    struct taker takers[THREADS];
    pthread_t threads[THREADS];

    create_store(false);
    for (int i = 0; i < THREADS; i++)
        takers[i] = make_taker(i + 1, CT_SHARE_ALL);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, take_chunks, &takers[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    check_chunks(takers, THREADS);
    ct_store_close(store);
}

static void check_sealed_file(size_t size, unsigned chunk_count)
{
    const struct ct_trace_header *header = (const struct ct_trace_header *)file_bytes;
    unsigned found = 0;

    assert_true(header->size <= size);
    assert_int_equal(header->checksum, ct_header_checksum(header));
    assert_int_equal(header->chunk_count, chunk_count);
    for (uint64_t offset = sizeof *header; offset < header->size; offset += CT_CHUNK_ALIGNMENT) {
        const struct ct_chunk *chunk = (const struct ct_chunk *)(file_bytes + offset);

        if (chunk->magic != CT_CHUNK_MAGIC)
            continue;
        assert_int_equal(chunk->offset, offset);
        assert_int_equal(chunk->checksum, ct_chunk_checksum(chunk));
        assert_true(is_filled_with(chunk, 1));
        found++;
    }
    assert_int_equal(found, chunk_count);
}

PROPERTY(sealed_file_has_every_chunk_and_nothing_of_a_late_writer, 10)
{
    struct taker taker = make_taker(1, CT_SHARE_EVENTS);
    bool has_writers = one_in(2) && *(getenv("EMULATOR") ?: "") == '\0'; /* qemu has no twin maps */

    create_store(true);
    take_chunks(&taker);

    struct ct_chunk *first = ct_store_next_chunk(store, &(uint64_t){0});

    ct_store_seal(store, has_writers);
    if (has_writers) {
        memset(first, 2, taker.sizes[0]);
        assert_null(ct_store_take_chunk(store, CT_CHUNK_RECORDS, 1, 256, CT_SHARE_ALL));
    }
    check_sealed_file(take_file(), taker.taken);
    assert_int_equal(times_given_up, 0);
}

/* It writes each number into an old chunk, and then into a new one. */
struct counter {
    _Atomic uint64_t *old;
    _Atomic uint64_t *new;
    atomic_bool has_begun;
    atomic_bool is_stopped;
};

static void *count_in_both(void *data)
{
    struct counter *counter = data;

    for (uint64_t number = 1; !counter->is_stopped; number++) {
        *counter->old = number;
        *counter->new = number;
        counter->has_begun = true;
    }
    return NULL;
}

PROPERTY(sealed_file_has_nothing_in_a_new_chunk_that_came_after_the_end_of_an_old_one, 10)
{
    struct taker taker = make_taker(1, CT_SHARE_EVENTS);
    uint64_t offset = 0;
    pthread_t thread;

    if (*(getenv("EMULATOR") ?: "") != '\0') {
        print_message("# nothing to test: qemu has no twin maps\n");
        return;
    }
    create_store(true);
    take_chunks(&taker);

    struct ct_chunk *first = ct_store_next_chunk(store, &offset);
    struct ct_chunk *last = first;

    for (struct ct_chunk *next; (next = ct_store_next_chunk(store, &offset)) != NULL;)
        last = next;

    const uint64_t places[] = {first->offset + sizeof *first, last->offset + sizeof *last};
    struct counter counter = {.old = (void *)(first + 1), .new = (void *)(last + 1)};

    assert_int_equal(pthread_create(&thread, NULL, count_in_both, &counter), 0);
    while (!counter.has_begun)
        sched_yield();
    ct_store_seal(store, true);
    counter.is_stopped = true;
    pthread_join(thread, NULL);
    take_file();
    assert_in_range(*(uint64_t *)(file_bytes + places[1]), 1,
                    *(uint64_t *)(file_bytes + places[0]));
}

PROPERTY(truncated_file_is_given_up_once_and_its_chunks_can_still_be_written, 10)
{
    struct taker taker = make_taker(1, CT_SHARE_EVENTS);

    create_store(true);
    take_chunks(&taker);

    struct ct_chunk *first = ct_store_next_chunk(store, &(uint64_t){0});

    ct_store_probe(store);
    assert_int_equal(times_given_up, 0);
    assert_int_equal(truncate(ct_store_path(store), 0), 0);
    ct_store_give_up(store);
    ct_store_give_up(store);
    assert_int_equal(times_given_up, 1);
    assert_int_equal(first->magic, 0);
    memset(first, 2, taker.sizes[0]);
    assert_null(ct_store_take_chunk(store, CT_CHUNK_RECORDS, 1, 256, CT_SHARE_ALL));
    assert_int_equal(take_file(), 0);
}

PROPERTY(modules_whose_hashes_collide_keep_ids_of_their_own, 20)
{
    uint64_t owners[CT_MAX_MODULES] = {0};
    uint64_t first = 1 + random_magnitude(40);
    bool is_new;

    create_store(false);
    for (int i = 0; i < 500; i++) {
        uint64_t identity = first + CT_MAX_MODULES * random_below(20);

        identity += random_below(5);

        uint32_t id = ct_claim_module(ct_store_described(store), identity, &is_new);

        assert_in_range(id, 0, CT_MAX_MODULES - 1);
        assert_int_equal(owners[id], is_new ? 0 : identity);
        owners[id] = identity;
        assert_int_equal(ct_claim_module(ct_store_described(store), identity, &is_new), id);
        assert_false(is_new);
    }
    ct_store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        property_test(each_share_is_filled_and_leaves_room_for_the_next),
        property_test(threads_never_get_the_same_bytes),
        property_test(sealed_file_has_every_chunk_and_nothing_of_a_late_writer),
        property_test(sealed_file_has_nothing_in_a_new_chunk_that_came_after_the_end_of_an_old_one),
        property_test(truncated_file_is_given_up_once_and_its_chunks_can_still_be_written),
        property_test(modules_whose_hashes_collide_keep_ids_of_their_own),
    };

    snprintf(folder, sizeof folder, "%s/calltap-store-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    if (mkdtemp(folder) == NULL)
        return EXIT_FAILURE;

    int failures = cmocka_run_group_tests(tests, NULL, NULL);

    rmdir(folder);
    return failures;
}
