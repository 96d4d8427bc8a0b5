/* Finding a shared library, and reading the functions that it exports. */
#include "tools/wrap/model.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

enum {
    VERSION_HIDDEN = 0x8000,
};

static char *find_path(const struct job *job, GError **error)
{
    const char *name = job->library_name;
    g_autofree char *file =
        strstr(name, ".so") != NULL
            ? g_strdup(name)
            : g_strconcat(g_str_has_prefix(name, "lib") ? "" : "lib", name, ".so", NULL);
    struct link_map *map;

    if (strchr(name, '/') != NULL || g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return g_strdup(name);
    for (unsigned i = 0; i < job->library_folders->len; i++) {
        char *path = g_build_filename(job->library_folders->pdata[i], file, NULL);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return path;
    }

    /* The loader's own search, so that it is the library that programs will get. */
    void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);

    if (handle != NULL && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0)
        return g_strdup(map->l_name);
    g_set_error(error, WRAP_ERROR, 0, "cannot find the library %s: %s; give its soname or its path",
                name, dlerror());
    return NULL;
}

struct section {
    Elf_Data *data;
    size_t strings;
};

static struct section find_section(Elf *elf, GElf_Word type)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        if (gelf_getshdr(section, &header) != NULL && header.sh_type == type)
            return (struct section){elf_getdata(section, NULL), header.sh_link};
    }
    return (struct section){0};
}

static const char *version_name(Elf *elf, struct section definitions, unsigned index)
{
    GElf_Verdef definition = {.vd_next = 1};
    GElf_Verdaux first;

    for (int at = 0; definition.vd_next != 0 && gelf_getverdef(definitions.data, at, &definition);
         at += (int)definition.vd_next) {
        if (definition.vd_ndx == index && !(definition.vd_flags & VER_FLG_BASE) &&
            gelf_getverdaux(definitions.data, at + (int)definition.vd_aux, &first) != NULL)
            return elf_strptr(elf, definitions.strings, first.vda_name);
    }
    return NULL;
}

static void add_symbol(GHashTable *table, struct symbol symbol)
{
    if (!g_hash_table_contains(table, symbol.name))
        g_hash_table_insert(table, (char *)symbol.name, g_array_new(FALSE, FALSE, sizeof symbol));
    g_array_append_val(g_hash_table_lookup(table, symbol.name), symbol);
}

static void read_symbols(Elf *elf, struct section symbols, GHashTable *table)
{
    struct section versions = find_section(elf, SHT_GNU_versym);
    struct section definitions = find_section(elf, SHT_GNU_verdef);
    GElf_Sym stored;

    for (int i = 0; gelf_getsym(symbols.data, i, &stored) != NULL; i++) {
        unsigned type = GELF_ST_TYPE(stored.st_info);
        const char *name = elf_strptr(elf, symbols.strings, stored.st_name);
        GElf_Versym version = 0;

        if (name == NULL || stored.st_shndx == SHN_UNDEF ||
            (type != STT_FUNC && type != STT_GNU_IFUNC))
            continue;
        gelf_getversym(versions.data, i, &version);

        struct symbol symbol = {name,
                                version_name(elf, definitions, version & ~VERSION_HIDDEN),
                                !(version & VERSION_HIDDEN),
                                stored.st_value,
                                -1,
                                GELF_ST_BIND(stored.st_info) == STB_WEAK};

        add_symbol(table, symbol);
    }
}

static GArray *read_relocations(Elf *elf)
{
    GArray *relocations = g_array_new(FALSE, FALSE, sizeof(GElf_Rela));
    GElf_Shdr header;
    GElf_Rela relocation;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        if (gelf_getshdr(section, &header) == NULL || header.sh_type != SHT_RELA ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        for (int i = 0; gelf_getrela(elf_getdata(section, NULL), i, &relocation) != NULL; i++)
            g_array_append_val(relocations, relocation);
    }
    return relocations;
}

static bool is_jump_slot(unsigned type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_AARCH64_JUMP_SLOT;
}

/*
 * Any relocation but a jump slot wants a function's address. A library that was built with -fno-plt
 * has no jump slots and makes its calls that way too, so there each callee counts.
 */
static GHashTable *read_pointed_at(Elf *elf, struct section symbols)
{
    g_autoptr(GArray) relocations = read_relocations(elf);
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    GElf_Sym symbol;

    for (unsigned i = 0; i < relocations->len; i++) {
        GElf_Xword info = g_array_index(relocations, GElf_Rela, i).r_info;

        if (!is_jump_slot(GELF_R_TYPE(info)) &&
            gelf_getsym(symbols.data, (int)GELF_R_SYM(info), &symbol) != NULL)
            g_hash_table_add(names, elf_strptr(elf, symbols.strings, symbol.st_name) ?: "");
    }
    return names;
}

static char *read_soname(Elf *elf, const char *path)
{
    struct section dynamic = find_section(elf, SHT_DYNAMIC);
    GElf_Dyn entry;

    for (int i = 0; gelf_getdyn(dynamic.data, i, &entry) != NULL; i++) {
        if (entry.d_tag == DT_SONAME)
            return g_strdup(elf_strptr(elf, dynamic.strings, entry.d_un.d_val));
    }
    return g_canonicalize_filename(path, NULL);
}

/* The file stays open, since the symbols' names point into it. */
bool library_read(struct job *job, GError **error)
{
    g_autofree char *path = find_path(job, error);

    if (path == NULL)
        return false;
    elf_version(EV_CURRENT);

    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0) {
        g_set_error(error, WRAP_ERROR, 0, "cannot open the library %s: %s", path,
                    g_strerror(errno));
        return false;
    }

    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    struct section symbols = find_section(elf, SHT_DYNSYM);

    if (symbols.data == NULL) {
        g_set_error(error, WRAP_ERROR, 0,
                    "%s is not a shared library; if it is a linker script, give the soname", path);
        return false;
    }
    job->library.soname = read_soname(elf, path);
    job->library.oldest_version =
        version_name(elf, find_section(elf, SHT_GNU_verdef), VER_NDX_GLOBAL + 1);
    read_symbols(elf, symbols, job->library.symbols);
    job->library.pointed_at = read_pointed_at(elf, symbols);
    return true;
}

/* With no library to read, it is taken to have what its own headers declare. */
void library_assume(struct job *job)
{
    job->library.soname = job->headers->pdata[job->headers->len - 1];
    job->library.pointed_at = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < job->functions->len; i++) {
        const struct function *function = job->functions->pdata[i];

        if (!function->is_static && is_beside_headers(job, function->file))
            add_symbol(job->library.symbols,
                       (struct symbol){.name = function->name, .is_default = true, .extra_at = -1});
    }
}
