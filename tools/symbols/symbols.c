/* Naming an address: from the symbol table, and from DWARF where there is some. */
#include "tools/symbols/symbols.h"

#include "tools/symbols/debug.h"
#include "tools/symbols/files.h"
#include "tools/symbols/names.h"
#include "tools/symbols/plt.h"
#include "tools/symbols/ranges.h"
#include "tools/symbols/sections.h"
#include "tools/symbols/session.h"

#include <string.h>

struct symbols {
    char *debug_file;
    char *problem; /* with the debug data as a whole */
    bool has_warned;
    struct session session;
    GArray *functions; /* the value of each range points to its name */
    GArray *variables; /* likewise */
    GArray *plt_entries;
    struct debug *debug;
    Dwarf_Addr debug_bias;
};

static void index_symbols(struct symbols *symbols, Dwfl_Module *module)
{
    for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);

        if (name == NULL || *name == '\0' || symbol.st_size == 0 ||
            GELF_ST_TYPE(symbol.st_info) == STT_TLS)
            continue;

        bool is_data = GELF_ST_TYPE(symbol.st_info) == STT_OBJECT;
        const struct range range = {start, start + symbol.st_size, (uintptr_t)name,
                                    symbol_rank(&symbol, name)};

        g_array_append_val(is_data ? symbols->variables : symbols->functions, range);
    }
    ranges_sort(symbols->functions);
    ranges_sort(symbols->variables);
}

static void read_file(struct symbols *symbols, const char *path,
                      const struct symbol_options *options)
{
    Dwfl_Module *module = session_open(&symbols->session, path, options);
    Dwarf *dwarf = dwfl_module_getdwarf(module, &symbols->debug_bias);

    symbols->debug = dwarf == NULL ? NULL : debug_new(dwarf);
    index_symbols(symbols, module);

    const char *debug_file = NULL;
    GElf_Addr bias;

    dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, &debug_file);
    symbols->debug_file = g_strdup(debug_file ?: path);
    symbols->problem = sections_find_problem(symbols->debug_file, dwarf);
    symbols->plt_entries = plt_entries(dwfl_module_getelf(module, &bias));
}

struct symbols *symbols_open(const struct module *module, const struct symbol_options *options,
                             char **warning)
{
    struct symbols *symbols = g_new0(struct symbols, 1);
    g_autofree char *path = module_find_file(module, options->folders, warning);

    symbols->functions = ranges_new();
    symbols->variables = ranges_new();
    if (path != NULL)
        read_file(symbols, path, options);
    else
        symbols->plt_entries = ranges_new();
    return symbols;
}

static const char *readable(const char *symbol)
{
    g_autofree char *bare = g_strndup(symbol, symbol_bare_length(symbol));
    g_autofree char *demangled = symbol_demangle(bare);

    return g_intern_string(demangled ?: bare);
}

static void add_plt_entry(const struct symbols *symbols, uint64_t address, GArray *frames)
{
    const struct range *entry = ranges_find(symbols->plt_entries, address);

    if (entry == NULL)
        return;

    const char *target = readable((const char *)entry->value);
    g_autofree char *name = g_strconcat(target, *target != '\0' ? "@plt" : "[plt]", NULL);

    g_array_append_vals(frames, &(struct source_frame){g_intern_string(name), "", "", "", 0, false},
                        1);
}

GArray *symbols_look_up(struct symbols *symbols, uint64_t address)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(struct source_frame));
    const struct range *function = ranges_find(symbols->functions, address);

    if (symbols->debug != NULL)
        debug_look_up(symbols->debug, address - symbols->debug_bias, frames);
    if (function != NULL && frames->len == 0)
        g_array_append_vals(frames, &(struct source_frame){"", "", "", "", 0, false}, 1);
    for (unsigned i = 0; i < frames->len; i++) {
        struct source_frame *frame = &g_array_index(frames, struct source_frame, i);

        frame->name = readable(i == 0 && function ? (const char *)function->value : frame->name);
        if (*frame->name == '\0')
            frame->name = g_intern_static_string("[unnamed function]");
    }
    if (frames->len == 0)
        add_plt_entry(symbols, address, frames);
    return frames;
}

struct data_symbol symbols_look_up_data(const struct symbols *symbols, uint64_t address)
{
    const struct range *variable = ranges_find(symbols->variables, address);

    if (variable == NULL)
        return (struct data_symbol){0};

    g_autofree char *name = g_strdup((const char *)variable->value);
    char *suffix = strrchr(name, '.');

    /* gcc numbers the static variables of functions, as in "lock.0". */
    if (suffix != NULL && suffix > name &&
        g_ascii_string_to_unsigned(suffix + 1, 10, 0, G_MAXUINT, NULL, NULL))
        *suffix = '\0';
    return (struct data_symbol){readable(name), address - variable->start};
}

char *symbols_take_warning(struct symbols *symbols)
{
    const char *problem = symbols->problem;

    if (problem == NULL && symbols->debug != NULL)
        problem = debug_problem(symbols->debug);
    if (problem == NULL || symbols->has_warned)
        return NULL;
    symbols->has_warned = true;
    return g_strdup_printf("lines and inlined functions may be missing, since the debug data of %s "
                           "cannot be read: %s",
                           symbols->debug_file, problem);
}

void symbols_close(struct symbols *symbols)
{
    g_clear_pointer(&symbols->debug, debug_free);
    session_close(&symbols->session);
    g_array_unref(symbols->functions);
    g_array_unref(symbols->variables);
    g_array_unref(symbols->plt_entries);
    g_free(symbols->problem);
    g_free(symbols->debug_file);
    g_free(symbols);
}
