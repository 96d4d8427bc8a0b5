/* Connecting modules' gates to their sites. */
#ifndef CT_MODULE_H
#define CT_MODULE_H

#include "core/registry/site.h"

/* Connect the gate of @description, or else the site's own. Needs the registry lock. */
int ct_module_add_site(struct calltap_abi_module *module,
                       const struct calltap_abi_site *description, calltap_site **out);

/* The same for several. Those that fail are counted as lost. */
void ct_module_add_sites(struct calltap_abi_module *module,
                         const struct calltap_abi_site *const *first,
                         const struct calltap_abi_site *const *end);

/* Needs the registry lock. */
void ct_module_remove_sites(struct calltap_abi_module *module);

/* Before main(): run @hook once the program itself has registered its sites. */
void ct_module_await_program(void (*hook)(void));

/* @module has registered its sites. */
void ct_module_tell_if_program(void *module);

uint64_t ct_module_lost_sites(void);

#endif
