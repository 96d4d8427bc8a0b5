/*
 * Leading a module's calls of other modules' functions elsewhere, and back.
 *
 * A call through the PLT jumps through a GOT entry, which is given the new address. The entry's
 * relocation is pointed at a word of ours, so the loader binds that instead, whenever it does. Lazy
 * binding stays lazy, and it works for a module that is not relocated yet.
 *
 * Other GOT entries, as with -fno-plt, are also what the module takes for a function's address, and
 * must compare equal to the library's. They stay as they are, and the instructions that call or
 * jump through them are changed instead.
 *
 * A thread in the lazy binder may write our word long after, so a module keeps its table of them.
 */
#include "probe/links.h"

#include "base/pages.h"
#include "probe/protection.h"
#include "probe/stub_area.h"

#include <calltap/detail/lookup.h>

#ifdef __x86_64__
#define JUMP_SLOT R_X86_64_JUMP_SLOT
#define GLOBAL_DATA R_X86_64_GLOB_DAT
#else
#define JUMP_SLOT R_AARCH64_JUMP_SLOT
#define GLOBAL_DATA R_AARCH64_GLOB_DAT
#endif

struct link {
    struct ct_route route;
    uintptr_t *entry; /* NULL while it has no route */
    uintptr_t way;    /* where calls go */
    uintptr_t bound;
    uintptr_t *word; /* that the loader binds: the one above, or the import's target */
};

/* Near the module. Pages that no route has touched cost nothing. */
struct table {
    struct table *next;
    uintptr_t bias;
    const Elf64_Phdr *segments;
    size_t count;
    struct link links[];
};

static struct table *tables;

/* A word through which instructions call, and the one that is to take its place. */
struct swap {
    uintptr_t from;
    const uintptr_t *to;
};

struct job {
    const struct ct_module *module;
    struct link_map map;
    struct calltap_object_ object;
    void (*choose)(const struct ct_reference *reference, struct ct_route *route, void *data);
    void *data;
    struct table *table;
    size_t count;
    size_t position;
    struct ct_opened opened;
    struct swap *swaps;
    size_t swap_count;
    const char *failure;
};

static uintptr_t dynamic_value(const struct job *job, int64_t tag)
{
    for (const Elf64_Dyn *entry = job->map.l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

/* The loader relocates only some of them. */
static void *dynamic_table(const struct job *job, int64_t tag)
{
    uintptr_t address = dynamic_value(job, tag);

    return (void *)(address != 0 && address < job->module->bias ? address + job->module->bias
                                                                : address);
}

static const void *advance(const void *entry, size_t distance)
{
    return distance == 0 ? NULL : (const char *)entry + distance;
}

static const char *version_of(const struct job *job, const Elf64_Verneed *need, size_t symbol)
{
    unsigned number = job->object.versions != NULL
                          ? job->object.versions[symbol] & ~(unsigned)CALLTAP_VERSION_HIDDEN_
                          : 0;

    if (number <= VER_NDX_GLOBAL)
        return NULL;
    for (; need != NULL; need = advance(need, need->vn_next)) {
        for (const Elf64_Vernaux *item = advance(need, need->vn_aux); item != NULL;
             item = advance(item, item->vna_next)) {
            if (item->vna_other == number)
                return job->object.strings + item->vna_name;
        }
    }
    for (const Elf64_Verdef *own = job->object.definitions; own != NULL;
         own = advance(own, own->vd_next)) {
        if (own->vd_ndx == number)
            return job->object.strings +
                   ((const Elf64_Verdaux *)((const char *)own + own->vd_aux))->vda_name;
    }
    return NULL;
}

static bool is_in_plt(const Elf64_Rela *relocation)
{
    return ELF64_R_TYPE(relocation->r_info) == JUMP_SLOT;
}

static bool is_reference(const struct job *job, const Elf64_Rela *relocation)
{
    unsigned type = ELF64_R_TYPE(relocation->r_info);

    if (type != JUMP_SLOT && type != GLOBAL_DATA)
        return false;

    const Elf64_Sym *symbol = &job->object.symbols[ELF64_R_SYM(relocation->r_info)];

    /* It may take or keep registers that the stubs do not save, as those of SVE. */
    return !(symbol->st_other & STO_AARCH64_VARIANT_PCS) &&
           (type == JUMP_SLOT || ELF64_ST_TYPE(symbol->st_info) == STT_FUNC);
}

/* The second table may take in the first. */
static void visit_all(struct job *job, void (*visit)(struct job *job, Elf64_Rela *relocation,
                                                     const Elf64_Verneed *needs))
{
    static const int64_t tags[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const Elf64_Verneed *needs = dynamic_table(job, DT_VERNEED);

    job->position = 0;
    for (unsigned i = 0; i < 2; i++) {
        Elf64_Rela *relocations = dynamic_table(job, tags[i][0]);
        size_t count =
            relocations == NULL ? 0 : dynamic_value(job, tags[i][1]) / sizeof *relocations;

        for (size_t j = tags[i][0] == DT_RELA ? dynamic_value(job, DT_RELACOUNT) : 0; j < count;
             j++) {
            if (!is_reference(job, &relocations[j]) ||
                is_in_plt(&relocations[j]) != (tags[i][0] == DT_JMPREL))
                continue;
            if (visit != NULL)
                visit(job, &relocations[j], needs);
            job->position++;
        }
    }
}

static struct table **find_table(const struct ct_module *module)
{
    struct table **table = &tables;

    while (*table != NULL &&
           ((*table)->bias != module->bias || (*table)->segments != module->segments))
        table = &(*table)->next;
    return table;
}

static size_t size_of_table(size_t count)
{
    return sizeof(struct table) + count * sizeof(struct link);
}

void ct_links_forget(const struct ct_module *module)
{
    struct table **place = find_table(module);
    struct table *table = *place;

    if (table == NULL)
        return;
    *place = table->next;
    ct_pages_unmap(table, size_of_table(table->count));
}

static bool make_table(struct job *job)
{
    job->table = ct_map_near(job->module, size_of_table(job->count));
    if (job->table == NULL)
        return false;
    *job->table = (struct table){tables, job->module->bias, job->module->segments, job->count};
    tables = job->table;
    return true;
}

/* At the first change. Return NULL, or why none can be made. */
static const char *prepare(struct job *job)
{
    job->swaps = ct_pages_map(job->count * sizeof *job->swaps);
    if (job->swaps == NULL || (job->table == NULL && !make_table(job)))
        return "there is not enough memory";
    if (!ct_module_unprotect(job->module, CT_PART_CODE | CT_PART_CONSTANTS | CT_PART_RELRO,
                             &job->opened))
        return "the system does not let this process write code";
    return NULL;
}

static void store(uintptr_t *word, uintptr_t value)
{
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

/* The loader must never bind the entry while that leads to us, so its relocation moves first and
 * returns last. */
static void change(struct job *job, Elf64_Rela *relocation, struct link *link, uintptr_t bound,
                   struct ct_route route)
{
    bool had_route = link->entry != NULL;
    bool has_route = route.import != NULL || route.wrapper != 0;
    uintptr_t *entry = link->entry ?: (uintptr_t *)(job->module->bias + relocation->r_offset);
    uintptr_t old_way = link->way;

    link->route = route;
    link->entry = has_route ? entry : NULL;
    link->word = route.import != NULL && route.wrapper == 0 ? &route.import->target : &link->bound;
    store(link->word, bound);
    if (route.import != NULL && route.wrapper != 0)
        store(&route.import->target, route.wrapper);
    store(&link->way, route.import != NULL ? route.import->start : route.wrapper ?: bound);
    if (!is_in_plt(relocation)) {
        if (had_route != has_route)
            job->swaps[job->swap_count++] = has_route ? (struct swap){(uintptr_t)entry, &link->way}
                                                      : (struct swap){(uintptr_t)&link->way, entry};
        return;
    }
    if (has_route)
        store(&relocation->r_offset, (uintptr_t)link->word - job->module->bias);
    if (!had_route || *entry == old_way)
        store(entry, link->way);
    if (!has_route)
        store(&relocation->r_offset, (uintptr_t)entry - job->module->bias);
}

static void offer(struct job *job, Elf64_Rela *relocation, const Elf64_Verneed *needs)
{
    const struct link link =
        job->table != NULL ? job->table->links[job->position] : (struct link){0};
    size_t index = ELF64_R_SYM(relocation->r_info);
    const struct ct_reference reference = {
        .symbol = &job->object.symbols[index],
        .name = job->object.strings + job->object.symbols[index].st_name,
        .version = version_of(job, needs, index),
        .bound = *(const uintptr_t *)(job->module->bias + relocation->r_offset),
    };
    struct ct_route route = link.route;

    job->choose(&reference, &route, job->data);
    if (route.import == link.route.import && route.wrapper == link.route.wrapper)
        return;
    if (job->opened.count == 0 && job->failure == NULL)
        job->failure = prepare(job);
    if (job->failure == NULL && job->table != NULL)
        change(job, relocation, &job->table->links[job->position], reference.bound, route);
}

static const uintptr_t *swapped(uintptr_t word, void *data)
{
    const struct job *job = data;

    for (size_t i = 0; word % sizeof word == 0 && i < job->swap_count; i++) {
        if (job->swaps[i].from == word)
            return job->swaps[i].to;
    }
    return NULL;
}

const char *ct_links_route(const struct ct_module *module,
                           void (*choose)(const struct ct_reference *reference,
                                          struct ct_route *route, void *data),
                           void *data)
{
    struct job job = {
        .module = module, .map = ct_module_map(module), .choose = choose, .data = data};

    job.object = calltap_object_of_(&job.map);
    if (job.object.symbols == NULL)
        return NULL;
    visit_all(&job, NULL);
    job.count = job.position;

    /* While nobody watched the loader, another module may have taken the place of the table's. */
    if (*find_table(module) != NULL && (*find_table(module))->count != job.count)
        ct_links_forget(module);
    job.table = *find_table(module);
    visit_all(&job, offer);
    for (size_t i = 0; job.swap_count > 0 && i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];

        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            ct_redirect_calls((uint8_t *)(module->bias + segment->p_vaddr), segment->p_filesz,
                              swapped, &job);
    }
    ct_module_protect(&job.opened);
    ct_pages_unmap(job.swaps, job.count * sizeof *job.swaps);
    return job.failure;
}
