/* Appending records to the chunks of one buffer. */
#include "tracers/recorder/records.h"

#include "tracers/recorder/system.h"

#include <calltap/detail/profiler.h>

#include <string.h>

enum {
    FIRST_CHUNK_SIZE = 1024, /* small, since many threads record little */
    LARGEST_CHUNK_SIZE = 16384,
    RECORD_ALIGNMENT = 8,
    MAX_ARG_TEXT = 256,
    HASH_DIGITS = 16,
};

static bool add_chunk(struct ct_records *records, size_t record_size)
{
    size_t needed = ct_round_up(sizeof(struct ct_chunk) + record_size, CT_CHUNK_ALIGNMENT);
    size_t size = records->chunk == NULL ? FIRST_CHUNK_SIZE : 2 * (size_t)records->chunk->size;

    if (size > LARGEST_CHUNK_SIZE)
        size = LARGEST_CHUNK_SIZE;

    struct ct_chunk *chunk =
        ct_store_take_chunk(records->store, CT_CHUNK_RECORDS, records->buffer_id,
                            size > needed ? size : needed, CT_SHARE_ALL);

    if (chunk != NULL)
        records->chunk = chunk;
    return chunk != NULL;
}

void *ct_records_reserve(struct ct_records *records, enum ct_record_kind kind, uint32_t site_id,
                         size_t size)
{
    size = ct_round_up(size, RECORD_ALIGNMENT);
    if ((records->chunk == NULL || records->chunk->used + size > records->chunk->size) &&
        !add_chunk(records, size))
        return NULL;

    struct ct_record *record = (struct ct_record *)((char *)records->chunk + records->chunk->used);

    *record = (struct ct_record){.kind = kind, .size = size, .site = site_id};
    return record;
}

void ct_records_commit(struct ct_records *records, const struct ct_record *record)
{
    __atomic_store_n(&records->chunk->used, records->chunk->used + record->size, __ATOMIC_RELEASE);
}

/* Ends a text that was cut, so that texts which differ only in their tails stay distinct. */
static void write_cut_mark(char *mark, const char *text)
{
    uint64_t hash = ct_hash(CT_HASH_START, text, strlen(text));

    *mark++ = '~';
    for (int i = 0; i < HASH_DIGITS; i++, hash >>= 4)
        *mark++ = "0123456789abcdef"[hash % 16];
}

size_t ct_records_put_text(char *base, size_t offset, const char *text, size_t limit)
{
    size_t length = strnlen(text, limit + 1);
    bool is_cut = length > limit;

    if (is_cut) {
        length = limit - HASH_DIGITS - 1;
        while (length > limit / 2 && ((unsigned char)text[length] & 0xc0) == 0x80)
            length--;
    }
    if (base != NULL) {
        memcpy(base + offset, text, length);
        if (is_cut)
            write_cut_mark(base + offset + length, text);
    }
    return offset + length + (is_cut ? HASH_DIGITS + 1 : 0) + 1;
}

/* Write all that follows the fixed part, unless @base is NULL. Return the size of the record. */
static size_t put_site_details(char *base, const calltap_site *site)
{
    unsigned arg_count = calltap_site_arg_count(site);
    unsigned count = arg_count + (calltap_site_result(site) != NULL);
    size_t offset = sizeof(struct ct_site_record) + count * sizeof(struct ct_site_arg);

    offset = ct_records_put_text(base, offset, calltap_site_domain(site), CT_MAX_TEXT);
    offset = ct_records_put_text(base, offset, calltap_site_name(site), CT_MAX_TEXT);
    offset = ct_records_put_text(base, offset, calltap_site_file(site), CT_MAX_TEXT);
    offset = ct_records_put_text(base, offset, calltap_site_function(site), CT_MAX_TEXT);
    for (unsigned i = 0; i < count; i++) {
        const struct calltap_arg *arg =
            i < arg_count ? calltap_site_arg(site, i) : calltap_site_result(site);

        if (base != NULL)
            ((struct ct_site_arg *)(base + sizeof(struct ct_site_record)))[i] =
                (struct ct_site_arg){arg->type, arg->size};
        offset = ct_records_put_text(base, offset, arg->name, MAX_ARG_TEXT);
        offset = ct_records_put_text(base, offset, arg->type_name, MAX_ARG_TEXT);
    }
    for (unsigned i = 0; i < count; i++) {
        const struct calltap_arg *arg =
            i < arg_count ? calltap_site_arg(site, i) : calltap_site_result(site);

        offset = ct_records_put_text(base, offset, arg->hints.enumerators ?: "", 2 * CT_MAX_TEXT);
    }
    return offset;
}

bool ct_records_describe_site(struct ct_records *records, const calltap_site *site)
{
    uint32_t id = calltap_site_id(site);

    if (ct_store_described(records->store)->sites[id])
        return true;

    struct ct_site_record *record =
        ct_records_reserve(records, CT_RECORD_SITE, id, put_site_details(NULL, site));

    if (record == NULL)
        return false;
    record->line = calltap_site_line(site);
    record->kind = calltap_site_kind(site);
    record->arg_count = calltap_site_arg_count(site);
    record->flags = (calltap_site_result(site) != NULL ? CT_SITE_HAS_RESULT : 0) |
                    (calltap_private_is_provided(site) ? CT_SITE_IS_PROVIDED : 0);
    put_site_details((char *)record, site);
    ct_records_commit(records, &record->header);
    ct_store_described(records->store)->sites[id] = true;
    return true;
}
