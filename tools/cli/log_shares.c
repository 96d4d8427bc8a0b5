/*
 * calltap log --last: sharing out the events of a stream among its pieces.
 *
 * Pieces are printed from the oldest on, but what one may show depends on those after it. So they
 * are first rehearsed from the newest back, each with what is left over for each of its threads.
 */
#include "tools/cli/log_shares.h"

#include "tools/read/open.h"

struct sharing {
    struct listing_options options;
    listing_rehearsal *rehearse;
    void *data;
    struct process *later; /* the piece that was rehearsed last, or NULL */
    GHashTable *taken;     /* events of its stream, by tid; 0 is for the merged list */
};

static void *key_of(const struct trace *piece, unsigned number)
{
    return number == 0
               ? NULL
               : GUINT_TO_POINTER(((const struct thread *)piece->threads->pdata[number - 1])->tid);
}

static uint64_t taken_by(const struct sharing *sharing, const void *key)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(sharing->taken, key));
}

/* Return whether it has any of the last events. */
static bool find_shares(struct sharing *sharing, struct trace *piece, GArray *shares)
{
    struct listing listing;
    bool has_any = false;

    g_array_set_size(shares, piece->threads->len + 1);
    for (unsigned number = 0; number < shares->len; number++)
        g_array_index(shares, struct share, number).most =
            sharing->options.last -
            MIN(taken_by(sharing, key_of(piece, number)), sharing->options.last);
    sharing->options.shares = shares;
    listing_seek(piece, &sharing->options);
    if (!listing_open(&listing, piece, &sharing->options, NULL))
        return true;
    sharing->rehearse(&listing, sharing->data);
    listing_close(&listing);
    for (unsigned number = 0; number < shares->len; number++) {
        uint64_t shown = g_array_index(shares, struct share, number).shown;
        void *key = key_of(piece, number);

        g_hash_table_insert(sharing->taken, key, GSIZE_TO_POINTER(taken_by(sharing, key) + shown));
        has_any |= shown > 0;
    }
    return has_any;
}

/* The newest piece of a stream stays in any case, to say that there was nothing. */
static bool is_needed(struct sharing *sharing, struct trace *piece, GArray *shares)
{
    bool is_newest = sharing->later == NULL || !process_continues(sharing->later, &piece->process);

    if (is_newest)
        g_hash_table_remove_all(sharing->taken);
    g_clear_pointer(&sharing->later, process_free);
    sharing->later = process_copy(&piece->process);
    return find_shares(sharing, piece, shares) || is_newest || piece->warnings->len > 0;
}

GHashTable *log_share_out(GPtrArray *files, const struct listing_options *options,
                          listing_rehearsal *rehearse, void *data)
{
    GHashTable *by_path =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    struct sharing sharing = {*options, rehearse, data, NULL, taken};

    for (unsigned i = files->len; options->last > 0 && i-- > 0;) {
        const char *path = files->pdata[i];
        struct trace *piece = trace_is_named_as_piece(path) ? trace_open(path, NULL) : NULL;

        if (piece == NULL)
            continue;

        GArray *shares = g_array_new(FALSE, TRUE, sizeof(struct share));

        g_hash_table_insert(by_path, g_strdup(path), shares);
        if (!is_needed(&sharing, piece, shares))
            g_ptr_array_remove_index(files, i);
        trace_close(piece);
    }
    g_clear_pointer(&sharing.later, process_free);
    return by_path;
}
