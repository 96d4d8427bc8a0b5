/* Memory near a module for the stubs of its probes: first their data, then their code. */
#ifndef CT_STUB_AREA_H
#define CT_STUB_AREA_H

#include "probe/code.h"
#include "probe/module.h"
#include "probe/probe.h"

struct ct_stub_area {
    uintptr_t *entry; /* its first word, which holds the address of the entry stub */
    size_t size;
    struct ct_stub_data *next_data;
    struct ct_code code;
};

/* With room for @count stubs. False if no free place is within a jump of all of @module. */
bool ct_stub_area_map(struct ct_stub_area *area, const struct ct_module *module, size_t count);

/*
 * Add the stub of @probe, which must then be followed by the code that goes on with the function.
 */
struct ct_stub_data *ct_stub_area_add(struct ct_stub_area *area, struct ct_probe *probe);

/* Make the code executable, and no longer writable. Return 0 or a negative errno. */
int ct_stub_area_seal(struct ct_stub_area *area);

void ct_stub_area_unmap(struct ct_stub_area *area);

/* @size zeroed bytes within a jump of all of @module, or NULL. */
void *ct_map_near(const struct ct_module *module, size_t size);

/* @size bytes at exactly @address, or NULL if that is taken or in the way of the main stack. */
void *ct_map_at(uintptr_t address, size_t size);

/* Write the jumps of @patch at @address, in code that no thread runs. False if they do not reach.
 */
bool ct_patch_write(const struct ct_patch *patch, uintptr_t address, uintptr_t stub);

#endif
