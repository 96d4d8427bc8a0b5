/* Finding the file that a module was loaded from, or one with the same build id. */
#ifndef SYMBOLS_FILES_H
#define SYMBOLS_FILES_H

#include "tools/symbols/symbols.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* Beside a trace, for the modules of a process that had other files than its recorder. */
#define COPIES_FOLDER "symbols"

/* Its path, for the caller to free; or NULL with *@warning set. */
char *module_find_file(const struct module *module, char *const *folders, char **warning);

#endif
