/* Named call paths with their costs, merged over threads and processes. */
#ifndef ANALYSIS_PROFILE_H
#define ANALYSIS_PROFILE_H

#include "tools/analysis/naming.h"

enum {
    DEEPEST_PATH = 2048, /* what is deeper counts for the path at this depth */
};

struct path {
    struct path *parent; /* NULL for the root, which has no place */
    const struct place *place;
    struct path *first_child;
    struct path *next_sibling;
    unsigned depth;
    struct cost own;
    struct cost total; /* with all below it, once the profile is finished */
};

struct profile {
    enum measure measure;
    const struct metric *metric; /* that its costs are in; NULL for time */
    GPtrArray *paths;            /* the root first, and each parent before its children */
    GHashTable *index;
};

struct profile *profile_new(enum measure measure);
void profile_free(struct profile *profile);

/*
 * Add one thread's contexts. @is_selected, by site number, may be NULL for all. It confines samples
 * to those inside a selected site, and calls to those of one.
 */
void profile_add(struct profile *profile, struct naming *naming, const GArray *contexts,
                 const bool *is_selected);

/* The same, and for each context that has a cost, put the path that got it into @paths. */
void profile_add_and_locate(struct profile *profile, struct naming *naming, const GArray *contexts,
                            const bool *is_selected, const struct path **paths);

/* The path one @place below @parent, which is made if it is new. */
struct path *profile_descend(struct profile *profile, struct path *parent,
                             const struct place *place);

void profile_finish(struct profile *profile);

static inline const struct path *profile_root(const struct profile *profile)
{
    return profile->paths->pdata[0];
}

/* The visible places from the outermost down to the context @index, for the caller to free. */
GPtrArray *places_down_to(struct naming *naming, const GArray *contexts, unsigned index);

#endif
