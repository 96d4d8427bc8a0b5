/*
 * calltap log: listing the pieces of a stream as one.
 *
 * Times count from the first piece, and a call that goes on in a later piece is listed there.
 * Pieces are printed from the oldest on, but what --last leaves to one depends on those after it.
 * So they are first rehearsed from the newest back, each with what is left over for each of its
 * threads.
 */
#include "tools/cli/log_pieces.h"

#include "tools/read/open.h"

struct sharing {
    struct listing_options *options; /* of the present piece */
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
            sharing->options->last -
            MIN(taken_by(sharing, key_of(piece, number)), sharing->options->last);
    listing_seek(piece, sharing->options);
    if (!listing_open(&listing, piece, sharing->options, NULL))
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

static void free_options(void *data)
{
    struct listing_options *options = data;

    g_clear_pointer(&options->shares, g_array_unref);
    g_hash_table_unref(options->last_pieces);
    g_free(options);
}

static void place_pieces(GHashTable *by_path, const GPtrArray *files,
                         const struct listing_options *given)
{
    g_autoptr(GHashTable) last_pieces = NULL;
    struct process *before = NULL;
    uint64_t first_start = 0;

    for (unsigned i = 0; i < files->len; i++) {
        const char *path = files->pdata[i];
        struct trace *piece = trace_is_named_as_piece(path) ? trace_open(path, NULL) : NULL;

        if (piece == NULL)
            continue;
        if (before == NULL || !process_continues(&piece->process, before)) {
            g_clear_pointer(&last_pieces, g_hash_table_unref);
            last_pieces = g_hash_table_new(NULL, NULL);
            first_start = piece->process.clock_start;
        }
        for (unsigned number = 1; number <= piece->threads->len; number++)
            g_hash_table_insert(last_pieces, key_of(piece, number),
                                GSIZE_TO_POINTER(piece->process.piece));

        struct listing_options *options = g_memdup2(given, sizeof *given);

        options->last_pieces = g_hash_table_ref(last_pieces);
        options->start_ns = (double)(piece->process.clock_start - first_start);
        options->from_ns -= options->start_ns;
        options->to_ns -= options->start_ns;
        g_hash_table_insert(by_path, g_strdup(path), options);
        g_clear_pointer(&before, process_free);
        before = process_copy(&piece->process);
        trace_close(piece);
    }
    g_clear_pointer(&before, process_free);
}

GHashTable *log_plan_pieces(const GPtrArray *files, const struct listing_options *options,
                            listing_rehearsal *rehearse, void *data)
{
    GHashTable *by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_options);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    struct sharing sharing = {NULL, rehearse, data, NULL, taken};

    place_pieces(by_path, files, options);
    for (unsigned i = files->len; options->last > 0 && i-- > 0;) {
        sharing.options = g_hash_table_lookup(by_path, files->pdata[i]);

        struct trace *piece = sharing.options != NULL ? trace_open(files->pdata[i], NULL) : NULL;

        if (piece == NULL)
            continue;
        sharing.options->shares =
            sharing.options->shares ?: g_array_new(FALSE, TRUE, sizeof(struct share));
        sharing.options->is_left_out = !is_needed(&sharing, piece, sharing.options->shares);
        trace_close(piece);
    }
    g_clear_pointer(&sharing.later, process_free);
    return by_path;
}
