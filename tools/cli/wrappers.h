/* Finding what is installed beside libcalltap. Every result is for the caller to free. */
#ifndef CLI_WRAPPERS_H
#define CLI_WRAPPERS_H

#include <glib.h>

/* The libcalltap that this command runs with. */
char *find_library(void);

/* The path of @name in the folder that holds the wrappers, the plug-ins and the generator. */
char *find_installed(const char *name);

/* The names of the wrappers in @folder, in order. */
GPtrArray *list_wrappers(const char *folder);

/* Add the paths that "-w @name" stands for. Return false after saying why not. */
gboolean find_wrapper(const char *name, GPtrArray *paths);

#endif
