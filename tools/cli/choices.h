/* What the user wants traced, and by which plug-ins, in a new process or a running one. */
#ifndef CLI_CHOICES_H
#define CLI_CHOICES_H

#include "tools/cli/cli.h"

struct choices {
    char **wrappers;
    char **plugins;
    char *filter;
    char **conditions;
    gboolean traces_nested;
};

extern struct choices choices;

/* -w, -f, --where and --nested; and -p. */
extern const GOptionEntry site_options[];
extern const GOptionEntry plugin_options[];

/* Of the filter and the plug-ins. Return a status, after saying what is wrong. */
int choices_check(void);

/* What all of --where say together, or NULL. It is never freed. */
const char *choices_where(void);

/* A plug-in's @spec with -f and --where, unless it has its own. For the caller to free. */
char *choices_apply(const char *spec);

bool choices_have_wrapper(const char *name);

/* As if the user had named it. */
void choices_add_wrapper(const char *name);

bool choices_have_imports(void);

/* Whether they add sites to the program's own, by probes or with -w. */
bool choices_add_sites(void);

/* Add the files of the wrappers. Return false after saying why not. */
bool choices_find_wrappers(GPtrArray *paths);

#endif
