/*
 * Places a function's values, and never one that may be wrong.
 *
 * There are two witnesses. The ABI places every value, but only if the compiler has kept to it.
 * The parameters' locations at the entry hold whatever the compiler has done, but are often missing
 * and say nothing of the result. So the ABI is used unless there is a doubt about it: the function
 * is of a kind that compilers change, or a location contradicts it. Then only those parameters are
 * shown that are plainly in argument registers.
 *
 * LLVM changes more than it marks. Callers pass garbage for a parameter that is not used, even to
 * an exported function, and a local function may get what a pointer points at instead of the
 * pointer. Both leave the parameter without a location at the entry.
 */
#include "tools/plan/dwarf_signature.h"

#include "tools/plan/dwarf_location.h"
#include "tools/plan/dwarf_parameters.h"

#include <string.h>

#define CHANGED "the compiler may have changed how it is called"
#define UNKNOWN_TYPE "the passing of a type is not known"
#define OPTIMISED_OUT "optimised out"
#define NO_ROOM "too large or too many"

struct value {
    struct ct_passed_value passed;
    struct ct_type type;
    struct entry_location location;
    const char *absence; /* why it has no place, or NULL */
};

struct reading {
    const struct dwarf_function *function;
    enum source_language language;
    bool is_optimised_llvm;
    unsigned count;
    struct value result;
    struct value arguments[MOST_PARAMETERS];
};

static void read_value(struct value *value, const struct type_facts *facts, const char *name)
{
    *value = (struct value){
        .passed = {name, facts->name, facts->enumerators, facts->type, facts->passing.size,
                   .details = facts->details},
        .type = facts->passing,
    };
}

static void read_argument(struct reading *reading, struct dwarf_types *types,
                          struct parameter_list *list, unsigned index)
{
    struct value *value = &reading->arguments[index];
    Dwarf_Die *parameter = &list->dies[index];

    read_value(value, dwarf_types_of(types, parameter, reading->language),
               parameter_list_name(list, index));
    value->location = location_at_entry(parameter, reading->function->address, value->type.size);
    if (value->type.form == CT_FORM_VOID) {
        value->type.form = CT_FORM_UNKNOWN;
    } else if (value->type.form == CT_FORM_NOT_TRIVIAL) {
        g_autofree char *name = g_strconcat(value->passed.type_name, " *", NULL);

        value->type = ct_type_scalar(CT_SCALAR_INTEGER, sizeof(void *));
        value->passed.type_name = g_intern_string(name);
        value->passed.type = CALLTAP_TYPE_POINTER;
        value->passed.details = NULL;
        value->location.piece_count = 0;
        value->location.is_in_frame = false;
    } else if (value->passed.type == CALLTAP_TYPE_FLOAT && value->type.size == sizeof(float) &&
               reading->language == LANGUAGE_C &&
               !die_flag(reading->function->die, DW_AT_prototyped)) {
        /* Without a prototype, callers promote it. */
        value->type = ct_type_scalar(CT_SCALAR_FLOAT, sizeof(double));
        value->passed.type_name = g_intern_static_string("double");
        value->location.piece_count = 0;
    }
}

/* A suffix marks a clone, unless it only keeps a local name apart from others. */
static bool is_clone(const char *symbol)
{
    static const char *const harmless[] = {".lto_priv.", ".llvm.", ".localalias", ".__uniq."};

    /* Rust's older mangling has dots of its own, before a hash that ends in 'E'. */
    const char *hash = g_str_has_prefix(symbol, "_ZN") ? g_strrstr(symbol, "17h") : NULL;

    for (const char *dot = hash ?: symbol; (dot = strchr(dot, '.')) != NULL; dot++) {
        bool is_harmless = g_ascii_isdigit(dot[1]);

        for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
            is_harmless |= g_str_has_prefix(dot, harmless[i]);
        if (!is_harmless)
            return true;
    }
    return false;
}

static bool has_only_known_callers(const struct dwarf_function *function)
{
    return function->is_local || strstr(function->symbol, ".llvm.") != NULL;
}

/* Why neither the arguments nor the result may be where the ABI has them, or NULL. */
static const char *doubt_about_function(const struct reading *reading)
{
    const struct dwarf_function *function = reading->function;
    uint64_t convention = die_number(function->die, DW_AT_calling_convention, DW_CC_normal);

    if (is_clone(function->symbol) || convention == DW_CC_nocall)
        return CHANGED;
    if (convention != DW_CC_normal)
        return "it has another calling convention";
    if (!reading->is_optimised_llvm || !has_only_known_callers(function))
        return NULL;

    /* LLVM drops the mark from a function that has a separate declaration, as a method has. */
    Dwarf_Die origin = die_origin(function->die);

    if (!function->unit->marks_changed_functions || dwarf_hasattr(&origin, DW_AT_specification))
        return CHANGED;
    return NULL;
}

/* Rust promises nothing, but passes these as C does. */
static bool is_simple(const struct value *value)
{
    return value->type.form == CT_FORM_VOID ||
           (value->type.form == CT_FORM_SCALAR && value->type.size <= CT_WORD) ||
           (value->type.form == CT_FORM_AGGREGATE && value->type.size == 0);
}

static bool are_all_simple(const struct reading *reading)
{
    /* What a "{closure#0}" has captured comes first, but is not among its parameters. */
    if (g_str_has_prefix(die_text(reading->function->die, DW_AT_name) ?: "", "{"))
        return false;
    for (unsigned i = 0; i < reading->count; i++) {
        if (!is_simple(&reading->arguments[i]))
            return false;
    }
    return is_simple(&reading->result);
}

static bool is_in_registers(const struct ct_piece *piece)
{
    return piece->place == CT_PLACE_GENERAL || piece->place == CT_PLACE_VECTOR;
}

static bool may_be_garbage(const struct value *value)
{
    for (unsigned i = 0; i < value->passed.piece_count; i++) {
        const struct ct_piece *piece = &value->passed.pieces[i];

        if (!is_in_registers(piece) && value->type.form == CT_FORM_AGGREGATE)
            return !value->location.exists;
        if ((value->location.live_bytes & ct_byte_mask(piece->offset, piece->size)) == 0)
            return true;
    }
    return false;
}

static void place_result(struct reading *reading, struct ct_call *call)
{
    struct value *result = &reading->result;

    if (result->type.form != CT_FORM_VOID && !ct_place_result(call, &result->type, &result->passed))
        result->absence = UNKNOWN_TYPE;
}

static void place_arguments(struct reading *reading, struct ct_call *call)
{
    const char *loss = UNKNOWN_TYPE;

    for (unsigned i = 0; i < reading->count; i++) {
        struct value *value = &reading->arguments[i];

        if (!ct_place_argument(call, &value->type, &value->passed)) {
            value->absence = loss;
            continue;
        }
        if (!reading->is_optimised_llvm)
            continue;
        if (may_be_garbage(value))
            value->absence = OPTIMISED_OUT;

        /* It may have been replaced by its members, which moves the later ones. */
        if (has_only_known_callers(reading->function) &&
            (value->absence != NULL ||
             (value->passed.piece_count > 0 && value->type.form == CT_FORM_AGGREGATE &&
              !is_in_registers(value->passed.pieces)))) {
            loss = CHANGED;
            value->absence = value->absence ?: loss;
            call->is_lost = true;
        }
    }
}

/* Unoptimised, gcc names the register that a "register" parameter is moved to. */
static unsigned located_piece_count(const struct reading *reading, const struct value *value)
{
    const struct dwarf_unit *unit = reading->function->unit;

    return unit->is_llvm || unit->is_optimised ? value->location.piece_count : 0;
}

static bool is_same_register(const struct ct_piece *first, const struct ct_piece *second)
{
    return first->place == second->place && first->number == second->number;
}

static bool is_contradicted(const struct reading *reading, const struct value *value)
{
    const struct entry_location *location = &value->location;
    const struct ct_piece *placed = value->passed.pieces;

    if (value->absence != NULL || value->passed.piece_count == 0)
        return false;
    for (unsigned i = 0; i < located_piece_count(reading, value); i++) {
        for (unsigned j = 0; j < value->passed.piece_count; j++) {
            if (location->pieces[i].offset == placed[j].offset &&
                !is_same_register(&location->pieces[i], &placed[j]))
                return true;
        }
    }
    return location->is_in_frame && location->frame_offset >= 0 &&
           location_frame_is_callers(reading->function->die) &&
           (placed->place != CT_PLACE_STACK || placed->number != location->frame_offset);
}

static bool is_any_contradicted(const struct reading *reading)
{
    for (unsigned i = 0; i < reading->count; i++) {
        if (is_contradicted(reading, &reading->arguments[i]))
            return true;
    }
    return false;
}

/* After "first = second" at the very start, both are in one register, and one is not as passed. */
static bool shares_register(const struct reading *reading, const struct ct_piece *piece)
{
    for (unsigned i = 0; i < reading->count; i++) {
        const struct entry_location *other = &reading->arguments[i].location;

        for (unsigned j = 0; j < other->piece_count; j++) {
            if (&other->pieces[j] != piece && is_same_register(&other->pieces[j], piece))
                return true;
        }
    }
    return false;
}

static void place_by_location(const struct reading *reading, struct value *value)
{
    const struct entry_location *location = &value->location;
    uint64_t needed = ct_type_used_bytes(&value->type);

    if (value->type.form == CT_FORM_UNKNOWN)
        needed = ct_byte_mask(0, value->type.size);
    if (located_piece_count(reading, value) == 0 || value->type.size > CT_SUMMARY_BYTES ||
        (needed & ~location->register_bytes) != 0)
        return;
    for (unsigned i = 0; i < location->piece_count; i++) {
        if (shares_register(reading, &location->pieces[i]))
            return;
    }
    value->absence = NULL;
    value->passed.size = value->type.size;
    value->passed.piece_count = location->piece_count;
    memcpy(value->passed.pieces, location->pieces, sizeof location->pieces);
}

static void doubt_value(struct value *value, const char *doubt)
{
    bool is_empty = value->type.form == CT_FORM_VOID ||
                    (value->type.form == CT_FORM_AGGREGATE && value->type.element_size == 0);

    value->passed.piece_count = 0;
    value->absence = is_empty ? NULL : doubt;
}

static void place_values(struct reading *reading, bool is_list_doubtful)
{
    const char *doubt = doubt_about_function(reading);
    bool is_result_doubtful = doubt != NULL;
    struct ct_call call = {0};

    place_result(reading, &call);
    place_arguments(reading, &call);
    if (doubt == NULL && reading->language == LANGUAGE_RUST && !are_all_simple(reading)) {
        doubt = "Rust has no fixed way to pass them";
        is_result_doubtful = !is_simple(&reading->result);
    } else if (doubt == NULL && (is_list_doubtful || is_any_contradicted(reading))) {
        doubt = "the debug information does not agree with the ABI";
        is_result_doubtful = true;
    } else if (doubt == NULL &&
               parameter_list_may_have_gaps(reading->function->unit, reading->function->die)) {
        doubt = "unoptimised LLVM may not list all parameters; build with -O1";
    }
    if (is_result_doubtful)
        doubt_value(&reading->result, doubt);
    for (unsigned i = 0; i < reading->count; i++) {
        struct value *value = &reading->arguments[i];

        if (doubt != NULL)
            doubt_value(value, doubt);
        if (value->absence != NULL)
            place_by_location(reading, value);
    }
}

static void fill_signature(struct reading *reading, struct ct_signature *signature)
{
    struct value *result = &reading->result;

    if (result->absence == NULL && result->passed.piece_count > 0 &&
        !ct_signature_set_result(signature, &result->passed))
        result->absence = NO_ROOM;

    /* Bytes that a tracer makes up are no object that the caller could destroy. */
    signature->can_be_skipped = result->absence == NULL && result->type.form != CT_FORM_NOT_TRIVIAL;
    for (unsigned i = 0; i < reading->count; i++) {
        struct value *value = &reading->arguments[i];

        if (value->absence == NULL && value->passed.piece_count > 0 &&
            !ct_signature_add_argument(signature, &value->passed))
            value->absence = NO_ROOM;
    }
}

/* As in "flags, mode (optimised out), result (too large or too many)". */
static const char *list_omitted(const struct reading *reading)
{
    g_autoptr(GString) text = NULL;
    const char *reason = NULL;

    for (unsigned i = 0; i <= reading->count; i++) {
        const struct value *value = i < reading->count ? &reading->arguments[i] : &reading->result;

        if (value->absence == NULL)
            continue;
        if (text == NULL)
            text = g_string_new("");
        else if (strcmp(reason, value->absence) == 0)
            g_string_append(text, ", ");
        else
            g_string_append_printf(text, " (%s), ", reason);
        g_string_append(text, value->passed.name);
        reason = value->absence;
    }
    if (text == NULL)
        return NULL;
    g_string_append_printf(text, " (%s)", reason);
    return g_intern_string(text->str);
}

void dwarf_signature_read(struct dwarf_types *types, const struct dwarf_function *function,
                          struct function_facts *facts)
{
    struct parameter_list list;
    struct reading reading;

    reading.function = function;
    reading.language = dwarf_unit_language(function->unit, function->die);
    reading.is_optimised_llvm = function->unit->is_llvm && function->unit->is_optimised;
    parameter_list_read(&list, function->die);
    reading.count = list.count;
    facts->is_typed =
        reading.language != LANGUAGE_OTHER && (function->unit->has_types || list.count > 0 ||
                                               dwarf_hasattr_integrate(function->die, DW_AT_type) ||
                                               die_flag(function->die, DW_AT_prototyped));
    if (!facts->is_typed)
        return;
    read_value(&reading.result, dwarf_types_of(types, function->die, reading.language),
               g_intern_static_string("result"));
    for (unsigned i = 0; i < list.count; i++)
        read_argument(&reading, types, &list, i);
    place_values(&reading, list.is_doubtful);
    fill_signature(&reading, &facts->signature);
    facts->omitted = list_omitted(&reading);
}
