/*
 * Notices: what tracing cannot see in this process.
 *
 * Each distinct text has one place, the same in this table and in the header of every trace. A
 * thread claims a place by swapping the text's hash into it, so there is no lock.
 */
#include "base/hash.h"
#include "tracers/recorder/open_traces.h"

#include <calltap/detail/attach.h>

#include <string.h>

static struct {
    _Atomic uint64_t hash;
    atomic_bool has_text;
    atomic_bool came_attached;
    char text[CT_NOTICE_SIZE];
} notices[CT_MAX_NOTICES];

struct notice {
    unsigned place; /* CT_MAX_NOTICES if none is left */
    bool is_new;
};

static struct notice find_place(const char *text)
{
    uint64_t hash = ct_hash_text(0, text) | 1;

    for (unsigned place = 0; place < CT_MAX_NOTICES; place++) {
        uint64_t found = 0;

        if (atomic_compare_exchange_strong(&notices[place].hash, &found, hash)) {
            strncpy(notices[place].text, text, CT_NOTICE_SIZE - 1);
            atomic_store(&notices[place].came_attached, calltap_private_is_attached());
            atomic_store(&notices[place].has_text, true);
            return (struct notice){place, true};
        }
        if (found == hash)
            return (struct notice){place, false};
    }
    return (struct notice){CT_MAX_NOTICES, true};
}

static void copy_text(struct ct_trace_header *header, unsigned place)
{
    if (atomic_load(&notices[place].has_text))
        memcpy(header->notices[place].text, notices[place].text, CT_NOTICE_SIZE);
}

void ct_notices_copy(struct ct_trace_header *header)
{
    for (unsigned place = 0; place < CT_MAX_NOTICES; place++)
        copy_text(header, place);
}

void ct_notices_forget_attached(void)
{
    for (unsigned place = 0; place < CT_MAX_NOTICES; place++) {
        if (atomic_exchange(&notices[place].came_attached, false)) {
            atomic_store(&notices[place].has_text, false);
            atomic_store(&notices[place].hash, 0);
        }
    }
}

static bool add_to_trace(struct ct_recorder *recorder, void *data)
{
    struct ct_trace_header *header = ct_store_header(recorder->store);
    const struct notice *notice = data;

    if (atomic_load(&recorder->is_finished))
        return false;
    if (notice->place == CT_MAX_NOTICES) {
        __atomic_fetch_add(&header->dropped_notices, 1, __ATOMIC_RELAXED);
        return true;
    }
    if (notice->is_new)
        copy_text(header, notice->place);
    __atomic_fetch_add(&header->notices[notice->place].count, 1, __ATOMIC_RELAXED);
    return true;
}

void calltap_notice(const char *text)
{
    if (text == NULL || *text == '\0')
        return;

    struct notice notice = find_place(text);

    if (!ct_open_traces_visit(add_to_trace, &notice) && notice.is_new)
        calltap_warn("%s", text);
}
