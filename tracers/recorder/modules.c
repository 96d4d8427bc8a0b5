/*
 * The load map. A module is known by its name and build id, never by its place, so one that is
 * loaded where another was cannot be taken for it, and loading one again adds nothing to the trace.
 *
 * This runs in the sampler's signal handler. It reads the ELF headers of a module that this thread
 * is running, which therefore stays mapped, and it uses raw system calls, which no wrapper sees.
 * The store gives each identity its id by compare-and-swap, and the one thread that wins writes the
 * record; another thread's nodes may use the id before that record is there.
 */
#include "tracers/recorder/modules.h"

#include "base/notes.h"
#include "tracers/python/python.h"
#include "tracers/recorder/clock.h"
#include "tracers/recorder/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAPPED_FILES "/proc/self/map_files/"
#define DELETED " (deleted)"

enum {
    MOST_LASTING = 32, /* the first that are met; the program may be in pieces */
    LINK_SIZE = sizeof MAPPED_FILES "-" + 4 * sizeof(uintptr_t),
};

struct image {
    const struct link_map *link;
    const Elf64_Phdr *segments;
    size_t segment_count;
    struct ct_notes notes;
    bool is_lasting;
};

static char *put_hex(char *text, uintptr_t value)
{
    for (int shift = (63 - __builtin_clzll(value | 1)) / 4 * 4; shift >= 0; shift -= 4)
        *text++ = "0123456789abcdef"[value >> shift & 0xf];
    return text;
}

/* The kernel's link to the mapped file, and in @path where that file is or was. */
static bool find_mapping(const struct image *image, char link[LINK_SIZE], char path[PATH_MAX])
{
    uintptr_t page = getauxval(AT_PAGESZ);

    for (size_t i = 0; i < image->segment_count; i++) {
        uintptr_t start = image->link->l_addr + image->segments[i].p_vaddr;

        if (image->segments[i].p_type != PT_LOAD)
            continue;

        char *end = stpcpy(put_hex(stpcpy(link, MAPPED_FILES), start / page * page), "-");

        *put_hex(end, ct_round_up(start + image->segments[i].p_filesz, page)) = '\0';
        if (syscall(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1) > 0)
            return true;
    }
    return false;
}

static bool examine(const char *path, struct stat *file)
{
    return syscall(SYS_newfstatat, AT_FDCWD, path, file, 0) == 0;
}

static bool is_at(const char *path, const struct stat *file)
{
    struct stat found;

    return examine(path, &found) && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

static bool cut_deleted_mark(char *path)
{
    size_t length = strlen(path);

    if (length < strlen(DELETED) || strcmp(path + length - strlen(DELETED), DELETED) != 0)
        return false;
    path[length - strlen(DELETED)] = '\0';
    return true;
}

/*
 * The loader has no name for the program and a relative one for some others, and its names may lead
 * to another build by now. The kernel knows. @file is the one that is mapped, or stays zero: only a
 * privileged process can examine a file that is deleted.
 */
static void find_file(const struct image *image, char path[PATH_MAX], struct stat *file)
{
    const char *name = image->link->l_name;
    char link[LINK_SIZE];

    if (!find_mapping(image, link, path)) {
        strncpy(path, *name != '\0' ? name : (const char *)getauxval(AT_EXECFN), PATH_MAX - 1);
        examine(path, file);
        return;
    }

    bool is_deleted = !examine(path, file) && cut_deleted_mark(path);

    if (is_deleted)
        examine(link, file);

    /* The name that people know: libz.so.1, and not what that links to. */
    if (*name == '/' && (is_deleted || file->st_ino == 0 || is_at(name, file)))
        strncpy(path, name, PATH_MAX - 1);
}

/* The path is built in the record, since a handler has little stack; the record then shrinks. */
static void describe(struct ct_records *records, const struct image *image,
                     const struct ct_module *module)
{
    struct ct_module_record *record =
        ct_records_reserve(records, CT_RECORD_MODULE, module->id, sizeof *record + PATH_MAX);
    struct stat file = {0};

    if (record == NULL)
        return;
    find_file(image, record->path, &file);

    /* The next record goes where a longer path has been, and expects zeros. */
    size_t length = strlen(record->path);

    memset(record->path + length, 0, PATH_MAX - length);
    record->header.size = ct_round_up(sizeof *record + length + 1, sizeof(uint64_t));
    record->ticks = ct_clock_ticks();
    record->bias = module->bias;
    record->file_size = file.st_size;
    record->modified_ns = file.st_mtim.tv_sec * CT_NS_PER_SECOND + file.st_mtim.tv_nsec;
    record->build_id_size = image->notes.build_id_size;
    if (image->notes.build_id != NULL)
        memcpy(record->build_id, image->notes.build_id, image->notes.build_id_size);
    ct_records_commit(records, &record->header);
    if (!ct_store_has_native_frames(records->store))
        ct_python_examine(image->link, record->path);
}

static uint64_t identity_of(const struct image *image)
{
    uint64_t hash = ct_hash(CT_HASH_START, image->link->l_name, strlen(image->link->l_name));

    if (image->notes.build_id_size > 0)
        return ct_hash(hash, image->notes.build_id, image->notes.build_id_size);
    return ct_hash(hash, image->segments, image->segment_count * sizeof *image->segments);
}

static void examine_module(uintptr_t pc, struct ct_module *module, struct image *image)
{
    struct dl_find_object object;

    *module = (struct ct_module){.id = CT_NO_MODULE};
    if (_dl_find_object((void *)pc, &object) != 0)
        return;
    *image =
        (struct image){.link = object.dlfo_link_map, .is_lasting = ct_module_is_lasting(&object)};
    module->start = (uintptr_t)object.dlfo_map_start;
    module->end = (uintptr_t)object.dlfo_map_end;
    module->bias = image->link->l_addr;
    if ((uintptr_t)ct_module_at - module->start < module->end - module->start) {
        module->role = CT_MODULE_CALLTAP;
        return;
    }
    image->segments = ct_segments_of(&object, &image->segment_count);
    image->notes = ct_notes_read(module->bias, image->segments, image->segment_count);
    if (image->notes.build_id_size > CT_MAX_BUILD_ID)
        image->notes.build_id_size = 0;
    module->role = image->notes.is_layer ? CT_MODULE_LAYER : CT_MODULE_PROGRAM;
    module->identity = module->role == CT_MODULE_PROGRAM ? identity_of(image) : 0;
}

/* Modules that are never unloaded. The first thread that examines one fills a place, which never
 * changes after that. */
static struct lasting {
    atomic_bool is_ready;
    struct ct_module module;
} lasting[MOST_LASTING];
static atomic_uint lasting_count;

static const struct lasting *find_lasting(uintptr_t pc)
{
    for (int i = 0;
         i < MOST_LASTING && atomic_load_explicit(&lasting[i].is_ready, memory_order_acquire);
         i++) {
        if (pc >= lasting[i].module.start && pc < lasting[i].module.end)
            return &lasting[i];
    }
    return NULL;
}

static void keep_if_lasting(const struct ct_module *module, const struct image *image)
{
    if (!image->is_lasting || lasting_count >= MOST_LASTING || find_lasting(module->start) != NULL)
        return;

    unsigned place = lasting_count++;

    if (place >= MOST_LASTING)
        return;
    lasting[place].module = *module;
    atomic_store_explicit(&lasting[place].is_ready, true, memory_order_release);
}

void ct_module_find(uintptr_t pc, struct ct_module *module)
{
    const struct lasting *known = find_lasting(pc);
    struct image image = {0};

    if (known != NULL) {
        *module = known->module;
        return;
    }
    examine_module(pc, module, &image);
    keep_if_lasting(module, &image);
}

void ct_module_at(struct ct_records *records, uintptr_t pc, struct ct_module *module)
{
    const struct lasting *known = find_lasting(pc);
    struct image image = {0};
    bool is_new;

    if (known != NULL) {
        *module = known->module;
    } else {
        examine_module(pc, module, &image);
        keep_if_lasting(module, &image);
    }
    if (module->role != CT_MODULE_PROGRAM || (known == NULL && image.link == NULL))
        return;

    uint32_t id = ct_claim_module(ct_store_described(records->store), module->identity, &is_new);

    if (is_new && known != NULL)
        examine_module(pc, module, &image);
    module->id = id;
    if (is_new && image.link != NULL)
        describe(records, &image, module);
}
