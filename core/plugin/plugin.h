/* A loaded plug-in, and what the parts of the loader share. */
#ifndef CT_PLUGIN_H
#define CT_PLUGIN_H

#include "base/expression.h"
#include "base/spec.h"
#include "core/plugin/file.h"
#include "core/registry/error.h"
#include "core/registry/lock.h"

#include <stdatomic.h>

/* Long enough for calls that are running to end, and too short to notice when one is blocked. */
#define CT_GRACE_MS 10

/* Who may unload a plug-in. */
enum ct_owner {
    CT_OWNER_NONE,    /* anyone, by its name */
    CT_OWNER_COMMAND, /* the same, and "detach" */
    CT_OWNER_PROGRAM, /* whoever has its handle */
    CT_OWNER_LEASE,   /* a connection of the resident channel */
    CT_OWNER_SESSION, /* that of a command which has attached */
};

struct calltap_plugin {
    struct ct_plugin_file file;
    struct calltap_plugin_features features;
    struct ct_spec spec;
    const char *filter;
    const char *condition;        /* that the registry applies, or NULL */
    struct ct_path_option *paths; /* absolute, since the program may change directory */
    atomic_bool has_output_failed;
    struct ct_line_pipe *pipe; /* that takes the place of standard error, or NULL */
    void *state;
    void *instrumentation; /* that came with it, and goes with it; see core/control/client.c */

    /* Under the registry lock. */
    struct cds_list_head in_started;
    enum ct_owner owner;
    bool needs_stop;
    bool is_unloading;
    bool is_left_to_exit; /* so an unload must not close it under the exiting thread */
    unsigned commands_running;
    struct ct_job deferred;

    char storage[];
};

/* The running plug-ins: the latest first, which is the order to stop them in. */
extern struct cds_list_head ct_started_plugins;

/* load.c */

struct ct_plugin_origin {
    enum ct_owner owner;
    const char *default_filter; /* for a spec that gives none, or NULL */
    void *library;              /* from dlopen(), for it to take over; or NULL */
    struct ct_line_pipe *pipe;
    bool has_all_sites; /* so its expressions can be checked against them */
};

/* calltap_plugin_load(). */
int ct_plugin_load(const char *spec, const struct ct_plugin_origin *origin, calltap_plugin **out);

/* Make @tracer the plug-in's. Needs the registry lock. */
void ct_plugin_adopt(calltap_plugin *plugin, calltap_tracer *tracer);

/* "" for NULL. */
const char *ct_plugin_name(const calltap_plugin *plugin);

/* Needs the registry lock, and drops it. */
void ct_plugin_free(calltap_plugin *plugin);

/* options.c */

/* Keep the absolute form of each path. Needs the registry lock, and so does freeing them. */
int ct_plugin_locate_paths(calltap_plugin *plugin);
void ct_plugin_free_paths(calltap_plugin *plugin);

/* Refuse a value that is not of its option's type, and whatever the plug-in's own check does. */
int ct_plugin_check_options(const calltap_plugin *plugin);

/* unload.c */

/* calltap_plugin_unload() under @guard. */
int ct_plugin_unload(calltap_plugin *plugin, const struct ct_guard *guard, int timeout_ms);

struct ct_plugin_remains {
    enum ct_owner owner;
    void *instrumentation;
};

/* For a @name of NULL, the latest that a command owns. @remains is set if the plug-in is going. */
int ct_plugin_unload_named(const char *name, int timeout_ms, struct ct_plugin_remains *remains);

/* Whether one that was unloaded by its name is still waiting for its calls to end. */
bool ct_plugins_are_draining(void);

/* The latest that can be unloaded by its name, or NULL with a message. Needs the registry lock. */
calltap_plugin *ct_plugin_find(const char *name, bool must_take_commands);

/* In a forked child, which has the resident channel's leases but not the connections that would end
 * them. */
void ct_plugins_end_leases(void);

/* At exit: stop the running plug-ins that have @descriptor, or all of them for NULL. */
void ct_plugins_stop_at_exit(void *descriptor);

/* command.c */

int ct_plugin_send_named(const char *name, const char *const *words, FILE *reply);

/* In the child of fork(), under the lock: forget the commands that other threads were running. */
void ct_plugins_after_fork(void);

/* expressions.c */

bool ct_option_holds_expressions(const struct calltap_typed_option *typed,
                                 enum ct_purpose *purpose);

/* Whether @filter, which may be NULL, asks for sites that are not loaded. */
bool ct_filter_awaits_sites(const char *filter);

/* Refuse those that fit no site, unless its filter awaits more. */
int ct_plugin_check_names(const calltap_plugin *plugin);

/* At exit: say so, and return true, if one has fitted none. */
bool ct_explain_expressions(void);

#endif
