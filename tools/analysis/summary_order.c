/* Putting the rows, groups and files of a section in the order that was asked for. */
#include "tools/analysis/summary.h"

#include <string.h>

static double sort_value(const struct totals *totals, const struct summary *summary)
{
    const struct metric_value *value;

    switch (summary->options.sort_key) {
    case SORT_COUNT:
        return (double)totals->count;
    case SORT_NAME:
        return 0;
    case SORT_ERRORS:
        return (double)totals->errors;
    case SORT_BYTES:
        return (double)totals->bytes;
    case SORT_SUM:
        return fmax(sum_value(&totals->sum), -INFINITY);
    case SORT_METRIC:
        value = values_find(totals->metrics, summary->chosen);
        return value == NULL ? -INFINITY : (double)value->value;
    default:
        return fmax(totals_time_ns(totals, summary->options.sort_key), -1);
    }
}

static int compare_totals(const struct totals *left, const struct totals *right,
                          const struct summary *summary)
{
    double left_value = sort_value(left, summary);
    double right_value = sort_value(right, summary);

    if (left_value != right_value)
        return left_value > right_value ? -1 : 1;
    return compare_sites(left->site, right->site);
}

static int compare_rows(const void *left_place, const void *right_place, void *summary)
{
    return compare_totals(&(*(struct row *const *)left_place)->totals,
                          &(*(struct row *const *)right_place)->totals, summary);
}

/* Numbers by their values, so that 9 comes before 10. */
static int compare_parts(const char *left, const char *right)
{
    gint64 numbers[2];

    if (g_ascii_string_to_signed(left, 10, G_MININT64, G_MAXINT64, &numbers[0], NULL) &&
        g_ascii_string_to_signed(right, 10, G_MININT64, G_MAXINT64, &numbers[1], NULL))
        return (numbers[0] > numbers[1]) - (numbers[0] < numbers[1]);
    return strcmp(left, right);
}

int compare_keys(const struct group *left, const struct group *right)
{
    unsigned i = 0;

    for (; left->key[i] != NULL && right->key[i] != NULL; i++) {
        int order = compare_parts(left->key[i], right->key[i]);

        if (order != 0)
            return order;
    }
    return (left->key[i] == NULL) - (right->key[i] == NULL);
}

static int compare_groups(const void *left_place, const void *right_place, void *summary)
{
    const struct group *left = *(struct group *const *)left_place;
    const struct group *right = *(struct group *const *)right_place;

    return compare_totals(&left->totals, &right->totals, summary) ?: compare_keys(left, right);
}

static double file_value(const struct file_totals *file, int key)
{
    switch (key) {
    case SORT_COUNT:
        return (double)file->count;
    case SORT_NAME:
        return 0;
    case SORT_ERRORS:
        return (double)file->errors;
    case SORT_BYTES:
        return (double)file->read_bytes + (double)file->written_bytes;
    case TIME_MEAN:
        return file->total_ns / (double)file->count;
    default:
        return key == TIME_MAX ? file->max_ns : file->total_ns;
    }
}

static int compare_files(const void *left, const void *right, void *summary)
{
    int key = ((const struct summary *)summary)->options.sort_key;
    double left_value = file_value(left, key);
    double right_value = file_value(right, key);

    return (left_value < right_value) - (left_value > right_value)
               ?: strcmp(((const struct file_totals *)left)->name,
                         ((const struct file_totals *)right)->name);
}

static void add_group(void *group, void *same, void *groups)
{
    (void)same;
    g_ptr_array_add(groups, group);
}

GPtrArray *section_find_groups(const struct section *section)
{
    GPtrArray *groups = g_ptr_array_new();

    for (unsigned i = 0; i < section->rows->len; i++) {
        GHashTable *own = ((const struct row *)section->rows->pdata[i])->totals.groups;

        if (own != NULL)
            g_hash_table_foreach(own, add_group, groups);
    }
    return groups;
}

static void add_file(void *name, void *file, void *files)
{
    (void)name;
    g_array_append_vals(files, file, 1);
}

void summary_order(const struct summary *summary, struct section *section)
{
    section->groups = section_find_groups(section);
    section->files = g_array_new(FALSE, FALSE, sizeof(struct file_totals));

    g_autoptr(GHashTable) files = files_of(section->groups);

    g_hash_table_foreach(files, add_file, section->files);
    g_array_sort_with_data(section->files, compare_files, (void *)summary);
    g_ptr_array_sort_with_data(section->groups, compare_groups, (void *)summary);
    g_ptr_array_sort_with_data(section->rows, compare_rows, (void *)summary);
}
