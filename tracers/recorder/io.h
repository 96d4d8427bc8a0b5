/* For --io: which file or peer a call is about. It runs in callbacks. */
#ifndef CT_RECORDER_IO_H
#define CT_RECORDER_IO_H

#include "format/io.h"
#include "tracers/recorder/groups.h"

struct ct_files;

/* NULL for lack of memory. */
struct ct_files *ct_files_create(void);
void ct_files_destroy(struct ct_files *files);

/* For a selector: what @site is to --io, or NULL. */
const struct ct_io_function *ct_files_select(struct ct_files *files, const calltap_site *site);

/* Descriptors may have been closed unseen. */
void ct_files_forget(struct ct_files *files);

static inline unsigned ct_files_key_count(const struct ct_io_function *function)
{
    return function == NULL ? 0 : function->form == CT_IO_COPY ? 2 : 1;
}

/* As bits of enum ct_counted. */
static inline unsigned ct_files_directions(const struct ct_io_function *function)
{
    unsigned flags = function != NULL ? function->flags : 0;

    return (flags & CT_IO_READS ? CT_COUNTED_READS : 0) |
           (flags & CT_IO_WRITES ? CT_COUNTED_WRITES : 0);
}

/* Fill in the first parts of @key. Unless @needs_texts, a part may be left with its hash alone. */
void ct_files_name(struct ct_files *files, const struct ct_io_function *function,
                   calltap_call *call, bool needs_texts, struct ct_key *key);

/* At the end of each call, whether or not it is recorded, and before it is named. */
void ct_files_follow(struct ct_files *files, const struct ct_io_function *function,
                     calltap_call *call);

/* Of a call that has not failed. */
uint64_t ct_files_bytes(const struct ct_io_function *function, calltap_call *call);

#endif
