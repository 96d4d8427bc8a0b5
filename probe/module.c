/* A loaded module: its segments, its notes, and making it writable. */
#include "probe/module.h"

#include "base/notes.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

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

/* The kernel adds 0 to the word, atomically, and tells if it cannot. */
static bool is_writable(uintptr_t address)
{
    return syscall(SYS_futex, address, FUTEX_WAKE_OP_PRIVATE, 0, 0, address,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

unsigned ct_module_protected_parts(const struct ct_module *module)
{
    const Elf64_Phdr *relro = find_segment(module, PT_GNU_RELRO);
    bool has_relro =
        relro != NULL && !is_writable((module->bias + relro->p_vaddr) / sizeof(int) * sizeof(int));

    return CT_PART_CODE | CT_PART_CONSTANTS | (has_relro ? CT_PART_RELRO : 0);
}

static unsigned part_of(const Elf64_Phdr *segment)
{
    if (segment->p_type == PT_GNU_RELRO)
        return CT_PART_RELRO;
    if (segment->p_type != PT_LOAD || segment->p_flags & PF_W)
        return 0;
    return segment->p_flags & PF_X ? CT_PART_CODE : CT_PART_CONSTANTS;
}

/* Without PROT_BTI: a patch may replace the paciasp that serves a function as its landing mark. */
static int protection_of(const Elf64_Phdr *segment)
{
    if (segment->p_type == PT_GNU_RELRO)
        return PROT_READ;
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

/* The loader leaves the last part of a page of RELRO writable. */
static int change_protection(const struct ct_module *module, unsigned parts, int added)
{
    uintptr_t page = getauxval(AT_PAGESZ);

    for (const Elf64_Phdr *segment = module->segments;
         segment < module->segments + module->segment_count; segment++) {
        bool is_relro = segment->p_type == PT_GNU_RELRO;
        char *start = (char *)(module->bias + segment->p_vaddr);
        uintptr_t first = (uintptr_t)start / page * page;
        uintptr_t end =
            ((uintptr_t)start + segment->p_memsz + (is_relro ? 0 : page - 1)) / page * page;

        if (!(part_of(segment) & parts))
            continue;
        if (added == 0 && segment->p_flags & PF_X)
            __builtin___clear_cache(start, start + segment->p_memsz);
        if (mprotect((void *)first, end - first, protection_of(segment) | added) != 0)
            return -errno;
    }
    return 0;
}

int ct_module_unprotect(const struct ct_module *module, unsigned parts)
{
    int status = change_protection(module, parts, PROT_READ | PROT_WRITE);

    if (status < 0)
        ct_module_protect(module, parts);
    return status;
}

void ct_module_protect(const struct ct_module *module, unsigned parts)
{
    change_protection(module, parts, 0);
}
