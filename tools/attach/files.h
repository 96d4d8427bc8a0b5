/* Reaching the files of another process's modules, whatever its root. Paths are for the caller to
 * free. */
#ifndef ATTACH_FILES_H
#define ATTACH_FILES_H

#include "tools/attach/image.h"

/* The last part of the name that a module's domain comes from. */
char *module_file_name(const struct loaded_module *module);

/* Whether the file at @path starts as @module does in memory, where its build id is. */
bool module_is_file(const struct image *image, const struct loaded_module *module,
                    const char *path);

/* A path by which this command can open the module's file, or NULL. */
char *module_reach(const struct image *image, const struct loaded_module *module);

/* A descriptor of that file, or else of as much of it as its memory has; or -1. */
int module_open(const struct image *image, const struct loaded_module *module);

/* Whether it is one of calltap's libraries, or a wrapper. */
bool image_is_layer(const struct image *image, const struct loaded_module *module);

/* Whether a module has sites that wait for calltap. */
bool image_has_optional_sites(const struct image *image);

/* Whether @path means the same file for the process. */
bool image_sees_file(const struct image *image, const char *path);

#endif
