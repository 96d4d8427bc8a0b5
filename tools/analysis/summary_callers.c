/* The part of a summary that tells from which lines each site was called. */
#include "tools/analysis/summary.h"

#include <string.h>

static char *key_of(const char *domain, const char *name, unsigned line)
{
    return g_strdup_printf("%u %zu %s%s", line, strlen(domain), domain, name);
}

static void add_place(struct row *row, const struct path *path)
{
    const struct calling_place part = {path->parent->place,
                                       {.count = path->own.count, .ns = path->total.ns}};

    if (row->calling_places == NULL)
        row->calling_places = g_array_new(FALSE, FALSE, sizeof part);
    g_array_append_val(row->calling_places, part);
}

static int compare_by_place(const void *left, const void *right)
{
    return (int)((const struct calling_place *)left)->place->number -
           (int)((const struct calling_place *)right)->place->number;
}

static int compare_by_time(const void *left, const void *right)
{
    double difference = ((const struct calling_place *)right)->cost.ns -
                        ((const struct calling_place *)left)->cost.ns;

    return (difference > 0) - (difference < 0);
}

/* One line is reached by many paths. */
static void merge_places(GArray *places)
{
    struct calling_place *all = (struct calling_place *)places->data;
    unsigned kept = 0;

    g_array_sort(places, compare_by_place);
    for (unsigned i = 1; i < places->len; i++) {
        if (all[i].place == all[kept].place)
            cost_add(&all[kept].cost, &all[i].cost);
        else
            all[++kept] = all[i];
    }
    g_array_sort(g_array_set_size(places, kept + 1), compare_by_time);
}

static bool is_called_from_code(const struct path *path)
{
    return path->own.count > 0 && path->place->function->kind == FUNCTION_SITE &&
           path->parent->place != NULL && function_is_code(path->parent->place->function);
}

bool summary_find_calling_places(struct section *section)
{
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool has_any = false;

    if (section->stacks == NULL)
        return false;
    profile_finish(section->stacks);
    for (unsigned i = 0; i < section->rows->len; i++) {
        const struct site *site = ((const struct row *)section->rows->pdata[i])->totals.site;

        g_hash_table_insert(rows, key_of(site->domain, site->name, site->line),
                            section->rows->pdata[i]);
    }
    for (unsigned i = 1; i < section->stacks->paths->len; i++) {
        const struct path *path = section->stacks->paths->pdata[i];
        const struct function *function = path->place->function;
        g_autofree char *key = is_called_from_code(path)
                                   ? key_of(function->module, function->name, path->place->line)
                                   : NULL;
        struct row *row = key == NULL ? NULL : g_hash_table_lookup(rows, key);

        if (row != NULL)
            add_place(row, path);
    }
    for (unsigned i = 0; i < section->rows->len; i++) {
        struct row *row = section->rows->pdata[i];

        if (row->calling_places != NULL)
            merge_places(row->calling_places);
        has_any |= row->calling_places != NULL;
    }
    return has_any;
}
