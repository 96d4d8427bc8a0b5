/* Appending records to the chunks of one buffer. Only the buffer's thread may do this. */
#ifndef CT_RECORDS_H
#define CT_RECORDS_H

#include "tracers/recorder/store.h"

#include <calltap/site.h>

struct ct_records {
    struct ct_store *store;
    uint32_t buffer_id;
    struct ct_chunk *chunk;
};

/* Room for a zeroed record with its header filled in, or NULL. Readers see it once committed. */
void *ct_records_reserve(struct ct_records *records, enum ct_record_kind kind, uint32_t site_id,
                         size_t size);
void ct_records_commit(struct ct_records *records, const struct ct_record *record);

/* Copy at most @limit bytes to @base + @offset, unless @base is NULL. Return the next offset. */
size_t ct_records_put_text(char *base, size_t offset, const char *text, size_t limit);

/* Make sure that the trace describes @site. Return false if there is no room. */
bool ct_records_describe_site(struct ct_records *records, const calltap_site *site);

#endif
