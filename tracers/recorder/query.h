/* What a recorder finds out about calls beyond their times: errors, bytes, groups and sums. */
#ifndef CT_QUERY_H
#define CT_QUERY_H

#include "format/io.h"
#include "tracers/recorder/groups.h"

#include <calltap/tracer.h>

struct ct_recorder;
struct ct_thread_buffer;

/* What the user has asked. Texts may be NULL, and must outlive the recorder's use. */
struct ct_query {
    const char *where;
    const char *groups; /* a list */
    const char *sum;
    bool has_files;
    uint32_t max_groups; /* of one buffer */
};

enum {
    CT_MAX_BYTE_FACTORS = 2,
    CT_WAITING_KEYS = 256,
};

/* That, for one site. */
struct ct_site_query {
    calltap_callback *begin; /* or the hit */
    calltap_callback *end;
    struct ct_shortcut key;     /* its only one, if nothing else is kept */
    struct ct_shortcut failure; /* for its result */
    unsigned work;
    uint32_t counted; /* enum ct_counted */

    const struct ct_expression *where;
    bool is_late;
    bool is_plain; /* its end has only errors and bytes to count */
    unsigned factor_count;
    unsigned
        factors[CT_MAX_BYTE_FACTORS]; /* the indices of the values whose product is the bytes */

    const struct ct_io_function *io;
    unsigned first_key; /* after the files */
    unsigned part_count;
    const struct ct_expression *keys[CT_MAX_KEY_PARTS]; /* NULL where the site lacks one */
    const struct ct_expression *sum;
    unsigned early; /* a bit for each part, and for the summand, that is read before the call */
};

/* query_select.c */

/* For the selector, with its callbacks chosen: put ours in their place if need be. False leaves the
 * site out. */
bool ct_query_select(struct ct_recorder *recorder, const calltap_site *site, unsigned work,
                     struct calltap_selection *selection);

/* Write what was asked into a new store. */
void ct_query_describe(const struct ct_query *query, struct ct_store *store);

void ct_query_free(struct ct_recorder *recorder);

/* query.c */

calltap_callback ct_query_begin;
calltap_callback ct_query_end;
calltap_callback ct_query_hit;

/* Whether the recorder has not taken the call, or not yet. */
bool ct_query_hides(const struct ct_recorder *recorder, calltap_call *call);

/* query_usual.c: those, or faster ones that do the same. */

calltap_callback *ct_query_choose_begin(const struct ct_site_query *query);
calltap_callback *ct_query_choose_end(const struct ct_site_query *query);

#endif
