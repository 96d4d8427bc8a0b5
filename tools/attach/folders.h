/* Files in a folder that the process may be able to change too. */
#ifndef ATTACH_FOLDERS_H
#define ATTACH_FOLDERS_H

#include <glib.h>

/*
 * A path to @name in @folder, or in its @subfolder unless that is NULL, which is made if need be
 * and may be no link. The path holds for as long as *@fd is open. NULL with errno set.
 */
char *folder_reach(const char *folder, const char *subfolder, const char *name, int *fd);

#endif
