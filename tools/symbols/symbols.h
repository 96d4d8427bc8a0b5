/* Naming the addresses of modules, from their files as they are when a trace is read. */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include "tools/read/model.h"

struct symbol_options {
    char **folders; /* with copies of modules or their debug files, or NULL */
    bool may_fetch; /* from the servers in DEBUGINFOD_URLS */
};

/* A function that runs at an address. Its texts are interned by GLib; unknown ones are "". */
struct source_frame {
    const char *name;
    const char *plain_name; /* as __func__ has it */
    const char *declared_in;
    const char *file; /* and the line that runs, or that calls the next frame */
    unsigned line;
    bool is_inlined;
};

struct symbols;

/* Never NULL. *@warning is set to a message if the module's file is gone or has changed. */
struct symbols *symbols_open(const struct module *module, const struct symbol_options *options,
                             char **warning);

/* An array of struct source_frame, the outermost first; empty if nothing names @address. */
GArray *symbols_look_up(struct symbols *symbols, uint64_t address);

/* A variable, and a place in it. */
struct data_symbol {
    const char *name; /* interned; NULL if no variable has the address */
    uint64_t offset;
};

struct data_symbol symbols_look_up_data(const struct symbols *symbols, uint64_t address);

/* Once, a message on debug data that the look-ups so far could not read; else NULL. To be freed.
 */
char *symbols_take_warning(struct symbols *symbols);

void symbols_close(struct symbols *symbols);

#endif
