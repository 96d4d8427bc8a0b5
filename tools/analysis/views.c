/* A profile by function: flat, from the top down, and from the bottom up. */
#include "tools/analysis/views.h"

#include <string.h>

/* A path, and the costs that it brings to the row of its function. */
struct share {
    const struct path *path;
    struct cost own;
    struct cost total;
};

/* The shares of one row. */
struct run {
    struct view_row row;
    const struct share *shares;
    unsigned count;
};

struct viewer {
    enum view view;
    const struct profile *profile;
    double least_ns;
    struct view_rows result;
};

static GArray *shares_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct share));
}

static int compare_shares(const void *left_data, const void *right_data)
{
    const struct place *left = ((const struct share *)left_data)->path->place;
    const struct place *right = ((const struct share *)right_data)->path->place;

    return (int)left->function->number - (int)right->function->number
               ?: (int)left->number - (int)right->number;
}

static int compare_runs(const void *left_data, const void *right_data, void *view)
{
    const struct view_row *left = &((const struct run *)left_data)->row;
    const struct view_row *right = &((const struct run *)right_data)->row;

    if (*(enum view *)view == VIEW_FLAT && left->own.ns != right->own.ns)
        return left->own.ns > right->own.ns ? -1 : 1;
    if (left->total.ns != right->total.ns)
        return left->total.ns > right->total.ns ? -1 : 1;
    return strcmp(left->place->function->name, right->place->function->name);
}

/* The flat view ranks functions by their own time, and so their lines too. */
static void sum_run(struct run *run, enum view view)
{
    double place_ns = 0;
    double most_ns = -1;

    for (unsigned i = 0; i < run->count; i++) {
        cost_add(&run->row.own, &run->shares[i].own);
        cost_add(&run->row.total, &run->shares[i].total);
    }
    for (unsigned i = 0; i < run->count; i++) {
        const struct share *share = &run->shares[i];

        if (i > 0 && share->path->place != share[-1].path->place)
            place_ns = 0;
        place_ns += view == VIEW_FLAT && run->row.own.ns > 0 ? share->own.ns : share->total.ns;
        if (i == 0 || place_ns > most_ns) {
            most_ns = place_ns;
            run->row.place = share->path->place;
        }
    }
}

bool view_shows(const struct profile *profile, const struct cost *cost, double least_ns)
{
    const struct cost *whole = &profile_root(profile)->total;

    for (int event = 0; event < CT_SAMPLE_EVENTS; event++) {
        if (cost->events[event] > 0 &&
            cost->events[event] * whole->ns >= whole->events[event] * least_ns)
            return true;
    }
    return cost->ns >= least_ns;
}

static GArray *group_by_function(struct viewer *viewer, GArray *shares)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct run));

    g_array_sort(shares, compare_shares);
    for (unsigned first = 0; first < shares->len;) {
        struct run run = {.shares = &g_array_index(shares, struct share, first)};

        while (first + run.count < shares->len &&
               run.shares[run.count].path->place->function == run.shares->path->place->function)
            run.count++;
        sum_run(&run, viewer->view);
        if (view_shows(viewer->profile, &run.row.total, viewer->least_ns))
            g_array_append_val(runs, run);
        else
            viewer->result.left_out++;
        first += run.count;
    }
    g_array_sort_with_data(runs, compare_runs, &viewer->view);
    return runs;
}

static void add_children(GArray *shares, const struct path *parent)
{
    for (const struct path *path = parent->first_child; path != NULL; path = path->next_sibling)
        g_array_append_vals(shares, &(struct share){path, path->own, path->total}, 1);
}

static GArray *shares_below(const struct run *run, enum view view)
{
    GArray *shares = shares_new();

    for (const struct share *share = run->shares; share < run->shares + run->count; share++) {
        if (view == VIEW_TREE)
            add_children(shares, share->path);
        else if (view == VIEW_CALLERS && share->path->depth > 1)
            g_array_append_vals(shares, &(struct share){share->path->parent, {0}, share->total}, 1);
    }
    return shares;
}

/* Takes over @given. */
static void add_rows(struct viewer *viewer, GArray *given, unsigned depth)
{
    g_autoptr(GArray) shares = given;
    g_autoptr(GArray) runs = group_by_function(viewer, shares);

    for (unsigned i = 0; i < runs->len; i++) {
        struct run *run = &g_array_index(runs, struct run, i);

        run->row.depth = depth;
        run->row.sibling_count = runs->len;
        run->row.is_last_sibling = i + 1 == runs->len;
        g_array_append_val(viewer->result.rows, run->row);
        add_rows(viewer, shares_below(run, viewer->view), depth + 1);
    }
}

/* A function that is on a stack twice has that stack's time once. */
static void add_descendants(GArray *shares, const struct path *parent, GHashTable *on_stack)
{
    for (const struct path *path = parent->first_child; path != NULL; path = path->next_sibling) {
        bool is_outermost = g_hash_table_add(on_stack, (void *)path->place->function);
        struct share share = {path, path->own, is_outermost ? path->total : (struct cost){0}};

        g_array_append_val(shares, share);
        add_descendants(shares, path, on_stack);
        if (is_outermost)
            g_hash_table_remove(on_stack, path->place->function);
    }
}

static void add_ends(GArray *shares, const struct profile *profile)
{
    for (unsigned i = 1; i < profile->paths->len; i++) {
        const struct path *path = profile->paths->pdata[i];

        if (cost_exists(&path->own))
            g_array_append_vals(shares, &(struct share){path, path->own, path->own}, 1);
    }
}

struct view_rows view_of(const struct profile *profile, enum view view, double least_ns)
{
    struct viewer viewer = {
        view, profile, least_ns, {g_array_new(FALSE, FALSE, sizeof(struct view_row)), 0}};
    g_autoptr(GHashTable) on_stack = g_hash_table_new(NULL, NULL);
    GArray *shares = shares_new();

    if (view == VIEW_FLAT)
        add_descendants(shares, profile_root(profile), on_stack);
    else if (view == VIEW_TREE)
        add_children(shares, profile_root(profile));
    else
        add_ends(shares, profile);
    add_rows(&viewer, shares, 0);
    return viewer.result;
}
