/* Connecting modules' gates to their sites. */
#ifndef CT_MODULE_H
#define CT_MODULE_H

#include "core/registry/site.h"

/* Connect the gate of @description, or else the site's own. Needs the registry lock. */
int ct_module_add_site(struct calltap_abi_module *module,
                       const struct calltap_abi_site *description, calltap_site **out);

/* Needs the registry lock. */
void ct_module_remove_sites(struct calltap_abi_module *module);

/* Before main(): run @hook once the program itself has registered its sites. */
void ct_module_await_program(void (*hook)(void));

uint64_t ct_module_lost_sites(void);

#endif
