/* The user's own folder for endpoints and for what the command keeps a while. */
#ifndef CLI_RUNTIME_FOLDER_H
#define CLI_RUNTIME_FOLDER_H

#include <stdbool.h>
#include <sys/stat.h>

/* Whether it is a folder that only this user can enter. */
bool folder_is_private(const char *folder, struct stat *status);

/* For the caller to free. NULL if it cannot be made, or is not private. */
char *runtime_folder_make(void);

#endif
