/* Memory near a module for the stubs of its probes, and the jumps that lead there. */
#include "probe/stub_area.h"

#include "probe/machine.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    LOWEST_ADDRESS = 1 << 20,
    STACK_GAP = 16 << 20,
    PLACES_TRIED = 256, /* on each side of the module */
};

static size_t in_pages(size_t size)
{
    size_t page = getauxval(AT_PAGESZ);

    return (size + page - 1) / page * page;
}

static bool is_room_of_main_stack(uintptr_t end)
{
    const uintptr_t most = (uintptr_t)1 << 32;
    uintptr_t top = getauxval(AT_RANDOM);
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};

    getrlimit(RLIMIT_STACK, &limit);
    return end <= top && top - end < (limit.rlim_cur < most ? limit.rlim_cur : most) + STACK_GAP;
}

static void *map(uintptr_t address, size_t size, int flags)
{
    void *pages = mmap((void *)address, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

    return pages == MAP_FAILED ? NULL : pages;
}

/* Emulators and old kernels take the address as a hint. */
void *ct_map_at(uintptr_t address, size_t size)
{
    if (address < LOWEST_ADDRESS || address > INTPTR_MAX || is_room_of_main_stack(address + size))
        return NULL;

    void *pages = map(address, size, MAP_FIXED_NOREPLACE);

    if (pages == NULL || (uintptr_t)pages == address)
        return pages;
    munmap(pages, size);
    return NULL;
}

static bool is_near(const struct ct_module *module, uintptr_t start, size_t size)
{
    uintptr_t low = start < module->start ? start : module->start;
    uintptr_t high = start + size > module->end ? start + size : module->end;

    return high - low <= CT_JUMP_REACH;
}

/* Above a program its heap grows, so that side comes last, and from its far end. */
void *ct_map_near(const struct ct_module *module, size_t size)
{
    size = in_pages(size);

    const uintptr_t step = in_pages(CT_JUMP_REACH / PLACES_TRIED);
    uintptr_t base = in_pages(module->start + 1) - in_pages(1);
    void *pages = map(0, size, 0);

    if (pages != NULL && is_near(module, (uintptr_t)pages, size))
        return pages;
    if (pages != NULL)
        munmap(pages, size);
    for (uintptr_t i = 0; i < (uintptr_t)3 * PLACES_TRIED; i++) {
        uintptr_t address = i < PLACES_TRIED ? base - (i + 1) * size
                            : i < (uintptr_t)2 * PLACES_TRIED
                                ? base - (i - PLACES_TRIED + 1) * step - size
                                : base + ((uintptr_t)3 * PLACES_TRIED - i) * step;

        pages = is_near(module, address, size) ? ct_map_at(address, size) : NULL;
        if (pages != NULL)
            return pages;
    }
    return NULL;
}

bool ct_stub_area_map(struct ct_stub_area *area, const struct ct_module *module, size_t count)
{
    size_t data_size = in_pages(sizeof *area->entry + count * sizeof *area->next_data);

    area->size = data_size + in_pages(count * (CT_MAX_STUB + CT_MAX_RELOCATED));
    area->entry = ct_map_near(module, area->size);
    if (area->entry == NULL)
        return false;
    *area->entry = (uintptr_t)ct_entry_stub;
    area->next_data = (struct ct_stub_data *)(area->entry + 1);
    area->code =
        (struct ct_code){(uint8_t *)area->entry + data_size, (uintptr_t)area->entry + data_size, 0};
    return true;
}

struct ct_stub_data *ct_stub_area_add(struct ct_stub_area *area, struct ct_probe *probe)
{
    struct ct_stub_data *data = area->next_data++;

    data->probe = probe;
    data->start = ct_put_stub(&area->code, data, area->entry);
    probe->is_armed = &data->is_armed;
    probe->resume = area->code.address + area->code.size;
    return data;
}

int ct_stub_area_seal(struct ct_stub_area *area)
{
    char *code = (char *)area->code.bytes;

    __builtin___clear_cache(code, code + area->code.size);
    return mprotect(code, (char *)area->entry + area->size - code, PROT_READ | PROT_EXEC) == 0
               ? 0
               : -errno;
}

void ct_stub_area_unmap(struct ct_stub_area *area)
{
    if (area->entry != NULL)
        munmap(area->entry, area->size);
    area->entry = NULL;
}

/* Byte by byte, since the function that is being patched may be memcpy(). */
static void write_code(const struct ct_code *code)
{
    for (size_t i = 0; i < code->size; i++)
        ((volatile uint8_t *)code->address)[i] = code->bytes[i];
}

bool ct_patch_write(const struct ct_patch *patch, uintptr_t address, uintptr_t stub)
{
    struct ct_code long_jump = {(uint8_t[CALLTAP_PRIVATE_LONG_JUMP]){0}, address + patch->padding,
                                0};
    struct ct_code short_jump = {(uint8_t[CALLTAP_PRIVATE_SHORT_JUMP]){0}, address, 0};

    if (!ct_put_jump(&long_jump, stub) ||
        (patch->padding != 0 && !ct_put_short_jump(&short_jump, long_jump.address)))
        return false;
    write_code(&long_jump);
    write_code(&short_jump);
    return true;
}
