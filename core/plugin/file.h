/* Finding and opening a plug-in. None of this may run under the registry lock. */
#ifndef CT_PLUGIN_FILE_H
#define CT_PLUGIN_FILE_H

#include <calltap/plugin.h>

/* The library's build supplies this list, which ends with NULL. */
const struct calltap_plugin_descriptor *const *ct_builtin_plugins(void);

struct ct_plugin_file {
    const struct calltap_plugin_descriptor *descriptor;
    void *library; /* NULL for a built-in tracer */
};

int ct_plugin_file_open(const char *name, struct ct_plugin_file *file);

/* The same for a file that is open. It is closed on failure. */
int ct_plugin_file_adopt(void *library, const char *path, struct ct_plugin_file *file);

/* With zeros for those that are newer than the plug-in. */
struct calltap_plugin_features ct_plugin_file_features(const struct ct_plugin_file *file);

void ct_plugin_file_close(struct ct_plugin_file *file);

#endif
