/* Finds a function's unit by the units' own ranges, since clang writes no .debug_aranges. */
#include "tools/plan/dwarf_index.h"

#include "tools/plan/dwarf_signature.h"
#include "tools/symbols/ranges.h"

struct dwarf_index {
    GArray *units;
    GArray *unit_ranges;
    struct dwarf_types *types;
    GHashTable *inlined_copies; /* NULL until it is asked for */
};

/* The linker leaves the ranges of code that it has dropped at 0. */
static bool add_ranges(struct dwarf_index *index, Dwarf_Die *unit)
{
    unsigned earlier = index->unit_ranges->len;
    struct range range = {.value = index->units->len};
    Dwarf_Addr base;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &range.start, &range.end)) > 0;) {
        if (range.start > 0 && range.start < range.end)
            g_array_append_val(index->unit_ranges, range);
    }
    return index->unit_ranges->len > earlier;
}

struct dwarf_index *dwarf_index_new(Dwarf *dwarf)
{
    struct dwarf_index *index = g_new0(struct dwarf_index, 1);
    Dwarf_Die die;
    Dwarf_Die split;
    uint8_t type;

    index->units = g_array_new(FALSE, FALSE, sizeof(struct dwarf_unit));
    index->unit_ranges = ranges_new();
    index->types = dwarf_types_new();
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, &type, &die, &split) == 0;) {
        struct dwarf_unit unit = {.die = type == DW_UT_skeleton ? split : die};

        if (unit.die.addr != NULL && add_ranges(index, &die))
            g_array_append_val(index->units, unit);
    }
    ranges_sort(index->unit_ranges);
    return index;
}

static struct dwarf_unit *unit_at(struct dwarf_index *index, size_t position)
{
    return &g_array_index(index->units, struct dwarf_unit, position);
}

void dwarf_index_free(struct dwarf_index *index)
{
    for (unsigned i = 0; i < index->units->len; i++)
        dwarf_unit_clear(unit_at(index, i));
    g_array_unref(index->units);
    g_array_unref(index->unit_ranges);
    dwarf_types_free(index->types);
    g_clear_pointer(&index->inlined_copies, g_hash_table_unref);
    g_free(index);
}

/* The file's number counts in the unit that has the attribute, which need not be the function's. */
static const char *file_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Files *files;

    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &number) !=
            0 ||
        dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) == NULL ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return "";
    return dwarf_filesrc(files, number, NULL, NULL) ?: "";
}

bool dwarf_index_describe(struct dwarf_index *index, uint64_t address, const char *symbol,
                          bool is_local, struct function_facts *facts)
{
    const struct range *range = ranges_find(index->unit_ranges, address);

    if (range == NULL)
        return false;

    struct dwarf_unit *unit = unit_at(index, range->value);
    Dwarf_Die *die = dwarf_unit_find(unit, address, symbol);

    if (die == NULL)
        return false;
    *facts = (struct function_facts){
        .file = g_intern_string(file_of(die)),
        .line = die_number(die, DW_AT_decl_line, 0),
        .does_not_return = die_flag(die, DW_AT_noreturn),
    };
    dwarf_signature_read(index->types,
                         &(struct dwarf_function){unit, die, address, symbol, is_local}, facts);
    return true;
}

static Dwarf_Word number_in(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;

    dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number);
    return number;
}

/* gcc may split a function and put the part back, as if it were called from its own name. */
static bool is_own_part(Dwarf_Die *copy)
{
    return number_in(copy, DW_AT_call_column) != 0 &&
           number_in(copy, DW_AT_call_line) == number_in(copy, DW_AT_decl_line) &&
           number_in(copy, DW_AT_call_column) == number_in(copy, DW_AT_decl_column) &&
           number_in(copy, DW_AT_call_file) == number_in(copy, DW_AT_decl_file);
}

static bool count_copy(Dwarf_Die *die, unsigned depth, void *data)
{
    const char *name = dwarf_tag(die) == DW_TAG_inlined_subroutine ? die_symbol(die) : NULL;

    (void)depth;
    if (name != NULL && !is_own_part(die)) {
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(data, name));

        g_hash_table_insert(data, (void *)g_intern_string(name), GUINT_TO_POINTER(count + 1));
    }
    return true;
}

GHashTable *dwarf_index_inlined_copies(struct dwarf_index *index)
{
    if (index->inlined_copies == NULL) {
        index->inlined_copies = g_hash_table_new(g_str_hash, g_str_equal);
        for (unsigned i = 0; i < index->units->len; i++)
            die_walk(&unit_at(index, i)->die, count_copy, index->inlined_copies);
    }
    return index->inlined_copies;
}
