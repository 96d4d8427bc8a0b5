/* The sites and threads that the user asks about. */
#include "tools/analysis/selection.h"

bool *selection_sites(const struct selection *selection, const struct trace *trace)
{
    bool *is_selected = g_new(bool, trace->sites->len + 1);

    for (unsigned i = 0; i < trace->sites->len; i++) {
        const struct site *site = trace->sites->pdata[i];

        is_selected[i] = calltap_filter_match(selection->filter, site->domain, site->name) > 0;
    }
    return is_selected;
}

GPtrArray *selection_threads(const struct selection *selection, const struct trace *trace)
{
    GPtrArray *threads = g_ptr_array_new();

    if (selection->threads == NULL)
        g_ptr_array_extend(threads, trace->threads, NULL, NULL);
    for (unsigned i = 0; selection->threads != NULL && i < selection->threads->len; i++) {
        unsigned number = g_array_index(selection->threads, unsigned, i);

        if (number <= trace->threads->len)
            g_ptr_array_add(threads, trace->threads->pdata[number - 1]);
    }
    return threads;
}
