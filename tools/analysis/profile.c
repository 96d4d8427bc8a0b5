/* Named call paths with their costs, merged over threads and processes. */
#include "tools/analysis/profile.h"

#include <string.h>

/* What is known of one context while it is added. */
struct arrival {
    struct cost own;
    double hidden_ns;
    bool is_inside_selected;
    bool is_needed;
    struct path *path;

    /* Inlined functions that are not on the path yet, since an open call may belong above them. */
    const struct place *const *pending;
};

static unsigned hash_path(const void *data)
{
    const struct path *path = data;

    return g_direct_hash(path->parent) * 31 + path->place->number;
}

static gboolean is_same_path(const void *left_data, const void *right_data)
{
    const struct path *left = left_data;
    const struct path *right = right_data;

    return left->parent == right->parent && left->place == right->place;
}

struct profile *profile_new(enum measure measure)
{
    struct profile *profile = g_new(struct profile, 1);

    *profile = (struct profile){measure, NULL, g_ptr_array_new_with_free_func(g_free),
                                g_hash_table_new(hash_path, is_same_path)};
    g_ptr_array_add(profile->paths, g_new0(struct path, 1));
    return profile;
}

void profile_free(struct profile *profile)
{
    g_hash_table_unref(profile->index);
    g_ptr_array_unref(profile->paths);
    g_free(profile);
}

struct path *profile_descend(struct profile *profile, struct path *parent,
                             const struct place *place)
{
    const struct path key = {parent, place, NULL, parent->first_child, .depth = parent->depth + 1};

    if (place->is_hidden || parent->depth == DEEPEST_PATH)
        return parent;

    struct path *path = g_hash_table_lookup(profile->index, &key);

    if (path == NULL) {
        path = parent->first_child = g_memdup2(&key, sizeof key);
        g_hash_table_add(profile->index, path);
        g_ptr_array_add(profile->paths, path);
    }
    return path;
}

/* Move down through the pending places, up to @last, or through all for NULL. */
static void settle(struct profile *profile, struct arrival *arrival, const struct place *last)
{
    while (arrival->pending != NULL && *arrival->pending != NULL) {
        const struct place *place = *arrival->pending++;

        arrival->path = profile_descend(profile, arrival->path, place);
        if (place == last)
            return;
    }
}

/* The function among the pending ones whose source has @site, or NULL. */
static const struct place *home_of(const struct site *site, const struct place *const *pending)
{
    for (; pending != NULL && *pending != NULL; pending++) {
        if (site->kind == CALLTAP_KIND_FUNCTION
                ? (*pending)->is_hidden
                : strcmp((*pending)->plain_name, site->function) == 0)
            return *pending;
    }
    return NULL;
}

static void arrive(struct profile *profile, struct naming *naming, const struct context *context,
                   const struct arrival *parent, struct arrival *arrival)
{
    const struct place *const *places = naming_places(naming, context);
    const struct site *site = context->site;

    arrival->path = parent->path;
    arrival->pending = parent->pending;
    if (site == NULL) {
        settle(profile, arrival, NULL);
        arrival->pending = places;
        return;
    }

    const struct place *home = home_of(site, arrival->pending);

    /* After another site of the same frame, the place that has both has been passed. */
    if (home != NULL ||
        (arrival->pending != NULL && *arrival->pending != NULL && !(*arrival->pending)->is_inlined))
        settle(profile, arrival, home);
    arrival->path = profile_descend(profile, arrival->path, places[0]);
}

static bool is_shown(const struct context *context, const bool *is_selected)
{
    return context->site != NULL && (is_selected == NULL || is_selected[context->site->number]);
}

static void weigh_samples(const GArray *contexts, const bool *is_selected, struct arrival *arrivals)
{
    arrivals[0].is_inside_selected = is_selected == NULL;
    for (unsigned i = 1; i < contexts->len; i++) {
        const struct context *context = &g_array_index(contexts, struct context, i);

        arrivals[i].is_inside_selected =
            arrivals[context->parent].is_inside_selected || is_shown(context, is_selected);
        if (arrivals[i].is_inside_selected)
            arrivals[i].own = context->cost;
    }
}

/* The time of a call that is not shown goes to the nearest outer one that is. */
static void weigh_calls(const GArray *contexts, const bool *is_selected, struct arrival *arrivals)
{
    for (unsigned i = contexts->len; i-- > 1;) {
        const struct context *context = &g_array_index(contexts, struct context, i);
        double ns = context->cost.ns + arrivals[i].hidden_ns;

        if (is_shown(context, is_selected))
            arrivals[i].own = (struct cost){.count = context->cost.count, .ns = ns};
        else
            arrivals[context->parent].hidden_ns += ns;
    }
}

static void mark_needed(const GArray *contexts, struct arrival *arrivals)
{
    for (unsigned i = contexts->len; i-- > 1;) {
        arrivals[i].is_needed |= cost_exists(&arrivals[i].own);
        arrivals[g_array_index(contexts, struct context, i).parent].is_needed |=
            arrivals[i].is_needed;
    }
}

/* Return the path that got its cost, or NULL. */
static const struct path *charge(struct profile *profile, struct arrival arrival)
{
    if (!cost_exists(&arrival.own))
        return NULL;
    if (profile->measure == MEASURE_SAMPLES)
        settle(profile, &arrival, NULL);
    cost_add(&arrival.path->own, &arrival.own);
    return arrival.path;
}

void profile_add_and_locate(struct profile *profile, struct naming *naming, const GArray *contexts,
                            const bool *is_selected, const struct path **paths)
{
    g_autofree struct arrival *arrivals = g_new0(struct arrival, contexts->len);
    bool has_samples = profile->measure == MEASURE_SAMPLES;

    (has_samples ? weigh_samples : weigh_calls)(contexts, is_selected, arrivals);
    mark_needed(contexts, arrivals);
    arrivals[0].path = profile->paths->pdata[0];
    for (unsigned i = 1; i < contexts->len; i++) {
        const struct context *context = &g_array_index(contexts, struct context, i);

        if (!has_samples && context->site != NULL && !is_shown(context, is_selected)) {
            arrivals[i] = arrivals[context->parent];
        } else if (arrivals[i].is_needed) {
            arrive(profile, naming, context, &arrivals[context->parent], &arrivals[i]);

            const struct path *charged = charge(profile, arrivals[i]);

            if (paths != NULL)
                paths[i] = charged;
        }
    }
}

void profile_add(struct profile *profile, struct naming *naming, const GArray *contexts,
                 const bool *is_selected)
{
    profile_add_and_locate(profile, naming, contexts, is_selected, NULL);
}

void profile_finish(struct profile *profile)
{
    for (unsigned i = profile->paths->len; i-- > 0;) {
        struct path *path = profile->paths->pdata[i];

        cost_add(&path->total, &path->own);
        if (path->parent != NULL)
            cost_add(&path->parent->total, &path->total);
    }
}

GPtrArray *places_down_to(struct naming *naming, const GArray *contexts, unsigned index)
{
    GPtrArray *places = g_ptr_array_new();

    while (index > 0 && index < contexts->len && places->len < DEEPEST_PATH) {
        const struct context *context = &g_array_index(contexts, struct context, index);
        int count = 0;

        for (const struct place *const *place = naming_places(naming, context); *place; place++) {
            if (!(*place)->is_hidden)
                g_ptr_array_insert(places, count++, (void *)*place);
        }
        index = context->parent;
    }
    return places;
}
