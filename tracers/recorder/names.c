/* Writing the name of a logical frame, once for each trace. */
#include "tracers/recorder/names.h"

#include "format/samples.h"

enum {
    TEXTS = 3,
};

uint64_t ct_name_put(struct ct_records *records, const char *language, const char *function,
                     const char *file)
{
    const char *const texts[TEXTS] = {language, function, file};
    size_t size = sizeof(struct ct_name_record);
    uint64_t name = CT_HASH_START;
    bool is_new;

    for (int i = 0; i < TEXTS; i++) {
        name = ct_hash(name, texts[i], strlen(texts[i]) + 1);
        size = ct_records_put_text(NULL, size, texts[i], CT_MAX_TEXT);
    }
    name = ct_hash_thoroughly(name) | 1;
    if (!ct_claim_name(ct_store_described(records->store), name, &is_new))
        return 0;

    struct ct_name_record *record =
        is_new ? ct_records_reserve(records, CT_RECORD_NAME, 0, size) : NULL;

    if (record == NULL)
        return name;
    record->address = name;
    size = sizeof *record;
    for (int i = 0; i < TEXTS; i++)
        size = ct_records_put_text((char *)record, size, texts[i], CT_MAX_TEXT);
    ct_records_commit(records, &record->header);
    return name;
}
