/* Labels that keep processes apart when a pid is used again, as it is in containers. */
#include "tools/export/distinct.h"

#include "tools/render/heading.h"

GHashTable *distinct_process_labels(const GPtrArray *processes)
{
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTable *labels = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    for (unsigned i = 0; i < processes->len; i++) {
        char *label = process_label(processes->pdata[i]);
        unsigned use = GPOINTER_TO_UINT(g_hash_table_lookup(uses, label));

        use += i == 0 || !process_continues(processes->pdata[i], processes->pdata[i - 1]);
        g_hash_table_insert(labels, processes->pdata[i],
                            use == 1 ? g_strdup(label) : g_strdup_printf("%s #%u", label, use));
        g_hash_table_insert(uses, label, GUINT_TO_POINTER(use));
    }
    return labels;
}
