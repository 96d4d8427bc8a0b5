/* Sorted ranges of addresses. */
#include "tools/symbols/ranges.h"

GArray *ranges_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct range));
}

static int compare_ranges(const void *left_data, const void *right_data)
{
    const struct range *left = left_data;
    const struct range *right = right_data;

    return (left->start > right->start) - (left->start < right->start) ?: left->rank - right->rank;
}

void ranges_sort(GArray *ranges)
{
    g_array_sort(ranges, compare_ranges);
}

const struct range *ranges_find(const GArray *ranges, uint64_t address)
{
    const struct range *range = (const struct range *)ranges->data;

    for (unsigned left = ranges->len; left > 1; left -= left / 2) {
        if (range[left / 2].start <= address)
            range += left / 2;
    }
    return ranges->len > 0 && address >= range->start && address < range->end ? range : NULL;
}
