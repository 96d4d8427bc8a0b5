/* A loaded module: its segments and its notes. */
#include "probe/module.h"

#include "base/notes.h"

#include <string.h>
#include <sys/auxv.h>

#define OWN_PREFIX "libcalltap"

struct ct_module ct_module_of(const struct dl_phdr_info *info)
{
    struct ct_module module = {info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum,
                               info->dlpi_name, UINTPTR_MAX,     0};

    for (const Elf64_Phdr *segment = module.segments;
         segment < module.segments + module.segment_count; segment++) {
        uintptr_t start = module.bias + segment->p_vaddr;

        if (segment->p_type == PT_LOAD && start < module.start)
            module.start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > module.end)
            module.end = start + segment->p_memsz;
    }
    return module;
}

/* The module's start is the address to look for, until it is found. */
static int take_if_holding(struct dl_phdr_info *info, size_t size, void *data)
{
    struct ct_module candidate = ct_module_of(info);
    struct ct_module *module = data;

    (void)size;
    if (ct_module_segment(&candidate, module->start, 1, 0) == NULL)
        return false;
    *module = candidate;
    return true;
}

bool ct_module_holding(uintptr_t address, struct ct_module *module)
{
    module->start = address;
    return dl_iterate_phdr(take_if_holding, module) != 0;
}

const Elf64_Phdr *ct_module_segment(const struct ct_module *module, uintptr_t address, size_t size,
                                    unsigned flags)
{
    for (const Elf64_Phdr *segment = module->segments;
         segment < module->segments + module->segment_count; segment++) {
        uintptr_t offset = address - module->bias - segment->p_vaddr;

        if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
            offset < segment->p_memsz && size <= segment->p_memsz - offset)
            return segment;
    }
    return NULL;
}

static const Elf64_Phdr *find_segment(const struct ct_module *module, unsigned type)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        if (module->segments[i].p_type == type)
            return &module->segments[i];
    }
    return NULL;
}

struct link_map ct_module_map(const struct ct_module *module)
{
    const Elf64_Phdr *dynamic = find_segment(module, PT_DYNAMIC);

    return (struct link_map){
        .l_addr = module->bias,
        .l_ld = dynamic != NULL ? (Elf64_Dyn *)(module->bias + dynamic->p_vaddr) : NULL,
    };
}

bool ct_module_is_exempt(const struct ct_module *module)
{
    return module->start == getauxval(AT_SYSINFO_EHDR) ||
           strncmp(basename(module->name), OWN_PREFIX, strlen(OWN_PREFIX)) == 0 ||
           ct_notes_read(module->bias, module->segments, module->segment_count).is_layer;
}
