/* Making and freeing tracer arrays. */
#include "core/registry/array.h"

#include "core/registry/dispatch.h"
#include "core/registry/memory.h"
#include "core/registry/site.h"
#include "core/registry/tracer.h"

struct ct_array *ct_array_create(const calltap_site *site, unsigned capacity)
{
    struct ct_array *array = ct_alloc(sizeof *array + capacity * sizeof(struct ct_entry));

    if (array != NULL) {
        array->site = site;
        array->site_id = site->id;
    }
    return array;
}

void ct_array_append(struct ct_array *array, const struct ct_entry *entry)
{
    array->entries[array->count] = *entry;
    array->entries[array->count].index = array->count;
    array->count++;
    array->lone_tracer =
        array->count == 1 && entry->condition == NULL ? entry->tracer->serial : UINT64_MAX;
    ct_dispatch_choose_runners(array);
    entry->tracer->array_count++;
}

void ct_array_free(struct ct_array *array)
{
    if (array == NULL)
        return;
    for (unsigned i = 0; i < array->count; i++)
        array->entries[i].tracer->array_count--;
    ct_free(array);
}
