/* What --io has found for each file or peer. */
#include "tools/analysis/files.h"

static void add_calls(GHashTable *files, const char *name, const struct totals *totals,
                      unsigned directions)
{
    struct file_totals *file = g_hash_table_lookup(files, name);

    if (file == NULL) {
        file = g_new0(struct file_totals, 1);
        file->name = name;
        g_hash_table_insert(files, (void *)name, file);
    }
    file->count += totals->count;
    file->errors += totals->errors;
    file->total_ns += totals->total_ns;
    file->max_ns = fmax(file->max_ns, totals->max_ns);
    if (totals->counted & directions & CT_COUNTED_READS)
        file->read_bytes += totals->bytes;
    if (totals->counted & directions & CT_COUNTED_WRITES)
        file->written_bytes += totals->bytes;
}

GHashTable *files_of(const GPtrArray *groups)
{
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

    for (unsigned i = 0; i < groups->len; i++) {
        const struct group *group = groups->pdata[i];

        if (group->file_count > 1 && group->key[0] != NULL &&
            !g_str_equal(group->key[0], group->key[1])) {
            add_calls(files, group->key[0], &group->totals, CT_COUNTED_READS);
            add_calls(files, group->key[1], &group->totals, CT_COUNTED_WRITES);
        } else if (group->file_count > 0) {
            add_calls(files, group->key[0] ?: OTHER_FILES, &group->totals,
                      CT_COUNTED_READS | CT_COUNTED_WRITES);
        }
    }
    return files;
}
