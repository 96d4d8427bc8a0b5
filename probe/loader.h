/* The modules that are loaded. All of this needs the loader's lock, or a process with one thread.
 */
#ifndef CT_LOADER_H
#define CT_LOADER_H

#include "probe/planned.h"

struct ct_loaded {
    struct ct_module module;
    bool is_new;   /* since the list was last brought up to date */
    bool is_fresh; /* and none of its code has run; it may not even be relocated */
    bool is_seen;
    struct ct_planned *planned;
    struct ct_detours *detours;
};

/* In the loader's order, and only while it is watched. */
extern struct ct_loaded *ct_loaded __attribute__((visibility("hidden")));
extern size_t ct_loaded_count __attribute__((visibility("hidden")));
extern bool ct_loaded_are_changing; /* for a child of fork(), which then must not touch them */

#define ct_for_each_loaded(loaded) \
    for (struct ct_loaded *loaded = ct_loaded; loaded < ct_loaded + ct_loaded_count; loaded++)

struct ct_loader_watcher {
    struct ct_loader_watcher *next;
    void (*on_gone)(struct ct_loaded *loaded);
    void (*on_change)(void); /* after those that are gone have left the list */
};

/* Tell @watcher from now on, starting with what is new. What goes wrong becomes a notice. */
void ct_loader_watch(struct ct_loader_watcher *watcher, bool has_program_started);
void ct_loader_unwatch(struct ct_loader_watcher *watcher);

/* Bring the list up to date, in case the loader could not be hooked. */
void ct_loader_catch_up(void);

/* Take the loader's lock, and run @function. */
bool ct_loader_lock_for(void (*function)(void *data), void *data);

#endif
