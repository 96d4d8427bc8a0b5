/* A live call as text. This runs in callbacks: no malloc(), and no read that could fault. */
#include "tracers/print/describe.h"

#include "tracers/print/detailed.h"
#include "tracers/recorder/payload.h"
#include "tracers/recorder/system.h"

#include <errno.h>
#include <string.h>

/* A value, and the copy of its bytes that it points at. */
struct loaded {
    struct ct_value value;
    uint64_t words[CT_MAX_VALUE_SIZE / sizeof(uint64_t)];
};

static size_t kept_size(uint32_t size)
{
    return size < CT_MAX_VALUE_SIZE ? size : CT_MAX_VALUE_SIZE;
}

/* A string is only its pointer. */
static void load(enum calltap_type type, uint32_t size, const void *address, struct loaded *loaded)
{
    struct ct_words all = {loaded->words, loaded->words + CT_MAX_VALUE_SIZE / sizeof(uint64_t)};

    memset(loaded->words, 0, sizeof loaded->words);
    memcpy(loaded->words, address, kept_size(size));
    ct_value_next(&all, type == CALLTAP_TYPE_STRING ? CALLTAP_TYPE_POINTER : type, size,
                  &loaded->value);
}

static void *address_of(calltap_call *call, unsigned index)
{
    return index == CALLTAP_RESULT ? calltap_call_result(call) : calltap_call_arg(call, index);
}

/* Return its description, or NULL if the call has no such value. */
static const struct calltap_arg *load_arg(calltap_call *call, unsigned index, struct loaded *loaded)
{
    const calltap_site *site = calltap_call_site(call);
    const struct calltap_arg *arg =
        index == CALLTAP_RESULT ? calltap_site_result(site) : calltap_site_arg(site, index);

    if (address_of(call, index) == NULL)
        return NULL;
    load(arg->type, arg->size, address_of(call, index), loaded);
    return arg;
}

int calltap_call_value(calltap_call *call, unsigned index, struct calltap_value *value)
{
    struct loaded loaded;
    const struct calltap_arg *arg = value == NULL ? NULL : load_arg(call, index, &loaded);

    if (arg == NULL)
        return -EINVAL;
    *value = (struct calltap_value){arg->type, arg->size, address_of(call, index), {0}};
    if (arg->type == CALLTAP_TYPE_FLOAT)
        value->as.real = loaded.value.real;
    else if (arg->type != CALLTAP_TYPE_OTHER && arg->size <= sizeof value->as.u64)
        value->as.u64 = loaded.value.bits;
    else
        value->type = CALLTAP_TYPE_OTHER;
    return 0;
}

/* As a hint names it: the count of arguments stands for the result. */
static int64_t length_at(calltap_call *call, unsigned index)
{
    bool is_result = index >= calltap_site_arg_count(calltap_call_site(call));
    struct calltap_value length = {0};

    calltap_call_value(call, is_result ? CALLTAP_RESULT : index, &length);
    return length.as.i64;
}

bool calltap_call_has_failed(calltap_call *call)
{
    struct loaded result;
    const struct calltap_arg *arg = load_arg(call, CALLTAP_RESULT, &result);

    if (arg == NULL || calltap_call_outcome(call) == CALLTAP_OUTCOME_PENDING ||
        arg->hints.failure == CALLTAP_FAILURE_UNKNOWN)
        return false;

    /* As C converts it, so that -1 is the largest value of an unsigned result of any size. */
    int64_t limit = arg->hints.failure_value;
    struct loaded converted;

    load(arg->type, arg->size < sizeof limit ? arg->size : sizeof limit, &limit, &converted);
    if (arg->hints.failure != CALLTAP_FAILURE_BELOW)
        return (result.value.bits == converted.value.bits) ==
               (arg->hints.failure == CALLTAP_FAILURE_EQUAL);

    /* No unsigned result is below 0, so such a hint speaks of its bits as signed. */
    if (limit <= 0)
        load(CALLTAP_TYPE_SIGNED, arg->size, calltap_call_result(call), &result);
    return (int64_t)result.value.bits < limit;
}

static void add_value(struct ct_line *line, enum calltap_type type, const struct ct_value *value,
                      const struct calltap_arg *arg)
{
    if (type != CALLTAP_TYPE_STRING || value->bits == 0 ||
        !ct_line_add_memory(line, value->bits, -1, true))
        ct_line_add_value(line, value, arg != NULL ? arg->type_name : "",
                          arg != NULL ? arg->hints.enumerators : NULL);
}

/* By custom its length is the next argument, or is where that points. */
static size_t socket_address_length(calltap_call *call, unsigned index)
{
    struct loaded loaded;
    const struct calltap_arg *next =
        index == CALLTAP_RESULT ? NULL : load_arg(call, index + 1, &loaded);
    uint32_t length;

    if (next == NULL || strstr(next->type_name, "socklen_t") == NULL)
        return SIZE_MAX;
    if (next->type != CALLTAP_TYPE_POINTER)
        return loaded.value.bits;
    return ct_safe_read(&length, (void *)(uintptr_t)loaded.value.bits, sizeof length) ==
                   sizeof length
               ? length
               : 0;
}

static bool add_target(struct ct_line *line, calltap_call *call, unsigned index,
                       const struct ct_detail *target, uint64_t address)
{
    if (target->kind == CT_DETAIL_SOCKET_ADDRESS)
        return ct_line_add_socket_address(line, address, socket_address_length(call, index));
    return ct_line_add_object(line, target, address);
}

/* What the function may change is an object with an identity, so its address is shown too. */
static bool add_detailed(struct ct_line *line, calltap_call *call, unsigned index,
                         const struct calltap_arg *arg, uint64_t bits)
{
    struct ct_detail type = ct_detail_of(arg);
    struct ct_detail target = ct_detail_target(&type);

    if (type.kind == CT_DETAIL_STRUCT)
        return ct_line_add_object(line, &type, (uintptr_t)address_of(call, index));
    if (type.kind == CT_DETAIL_CONST_POINTER &&
        (target.kind == CT_DETAIL_STRUCT || target.kind == CT_DETAIL_SOCKET_ADDRESS))
        return add_target(line, call, index, &target, bits);
    if (type.kind == CT_DETAIL_UNKNOWN)
        return false;
    ct_line_add_scalar(line, &type, bits);
    if (target.kind == CT_DETAIL_STRUCT)
        ct_line_add_object(line, &target, bits);
    return true;
}

bool ct_needs_describing(const struct calltap_arg *arg)
{
    if (arg->hints.shape != CALLTAP_SHAPE_UNKNOWN || arg->type == CALLTAP_TYPE_STRING)
        return arg->hints.shape == CALLTAP_SHAPE_BUFFER;
    return arg->hints.details != NULL && arg->hints.details[ct_counts_bytes(arg)] != '\0';
}

static void add_arg(struct ct_line *line, calltap_call *call, unsigned index)
{
    struct loaded loaded;
    const struct calltap_arg *arg = load_arg(call, index, &loaded);
    bool is_added = false;

    if (arg == NULL)
        return;
    if (arg->hints.shape == CALLTAP_SHAPE_BUFFER)
        is_added =
            loaded.value.bits != 0 &&
            ct_line_add_memory(line, loaded.value.bits, length_at(call, arg->hints.length_index),
                               strstr(arg->type_name, "char") != NULL);
    else if (ct_needs_describing(arg))
        is_added = add_detailed(line, call, index, arg, loaded.value.bits);
    if (!is_added)
        add_value(line, arg->type, &loaded.value, arg);
}

/* As the recipe has it, for a wrapper that has no details. */
static bool add_plain_output(struct ct_line *line, const struct calltap_hints *hints,
                             uint64_t address)
{
    char stored[CT_MAX_VALUE_SIZE];
    size_t size = kept_size(hints->output_size);
    struct loaded output;

    if (size == 0 || ct_safe_read(stored, (void *)(uintptr_t)address, size) != size)
        return false;
    load(hints->output_type, hints->output_size, stored, &output);
    add_value(line, hints->output_type, &output.value, NULL);
    return true;
}

bool ct_describe_output(struct ct_line *line, calltap_call *call, unsigned index)
{
    struct loaded pointer;
    const struct calltap_arg *arg = load_arg(call, index, &pointer);

    if (arg == NULL || !ct_is_output(arg) || pointer.value.bits == 0 ||
        calltap_call_outcome(call) != CALLTAP_OUTCOME_RETURNED || calltap_call_has_failed(call))
        return false;
    if (arg->hints.shape == CALLTAP_SHAPE_OUTPUT_BUFFER)
        return length_at(call, arg->hints.length_index) > 0 &&
               ct_line_add_memory(line, pointer.value.bits,
                                  length_at(call, arg->hints.length_index), false);

    struct ct_detail type = ct_detail_of(arg);
    struct ct_detail target = ct_detail_target(&type);

    if (target.kind == CT_DETAIL_UNKNOWN)
        return add_plain_output(line, &arg->hints, pointer.value.bits);
    return add_target(line, call, index, &target, pointer.value.bits);
}

static void add_output(struct ct_line *line, calltap_call *call, unsigned index)
{
    const struct calltap_arg *arg = calltap_site_arg(calltap_call_site(call), index);
    size_t length = line->length;

    if (!ct_is_output(arg))
        return;
    ct_line_add(line, ", %s%s=", arg->hints.shape == CALLTAP_SHAPE_OUTPUT_BUFFER ? "" : "*",
                arg->name);
    if (!ct_describe_output(line, call, index))
        line->text[line->length = length] = '\0';
}

static void add_arguments(struct ct_line *line, calltap_call *call)
{
    const calltap_site *site = calltap_call_site(call);
    enum calltap_kind kind = calltap_site_kind(site);
    unsigned count = calltap_site_arg_count(site);

    ct_line_add(line, "%s", calltap_site_name(site));
    if (count == 0 && kind != CALLTAP_KIND_FUNCTION && kind != CALLTAP_KIND_NORETURN)
        return;
    ct_line_add(line, "(");
    for (unsigned i = 0; i < count; i++) {
        ct_line_add(line, "%s%s=", i > 0 ? ", " : "", calltap_site_arg(site, i)->name);
        add_arg(line, call, i);
    }
    ct_line_add(line, ")");
}

static void add_outcome(struct ct_line *line, calltap_call *call)
{
    enum calltap_outcome outcome = calltap_call_outcome(call);
    int error = *calltap_call_errno(call);
    struct loaded result;

    if (load_arg(call, CALLTAP_RESULT, &result) != NULL) {
        ct_line_add(line, " = ");
        add_arg(line, call, CALLTAP_RESULT);
        if (error != 0 && ct_errno_explains(ct_payload_flags(call), &result.value))
            ct_line_add_errno(line, error);
    }
    for (unsigned i = 0; i < calltap_site_arg_count(calltap_call_site(call)); i++)
        add_output(line, call, i);
    ct_line_add_outcome(line, outcome);
}

size_t calltap_call_describe(calltap_call *call, enum calltap_part part, char *text, size_t size)
{
    struct ct_line line = {text, size, 0};

    if (text == NULL || size == 0)
        return 0;
    *text = '\0';
    if (call != NULL && part == CALLTAP_PART_ARGUMENTS)
        add_arguments(&line, call);
    else if (call != NULL && calltap_call_outcome(call) != CALLTAP_OUTCOME_PENDING)
        add_outcome(&line, call);
    return line.length;
}

size_t calltap_call_describe_value(calltap_call *call, unsigned index, char *text, size_t size)
{
    struct ct_line line = {text, size, 0};

    if (text == NULL || size == 0)
        return 0;
    *text = '\0';
    add_arg(&line, call, index);
    return line.length;
}
