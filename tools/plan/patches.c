/*
 * Choosing how the entry of each function is made to jump.
 *
 * The long jump goes over the function's first instructions, and into the padding after it if it
 * is too short. Where that cannot be, a short jump leads to a long one in padding nearby. No byte
 * of padding is given out twice: functions take their own first, and the rest is handed out from
 * the front. All functions get their patch whether or not they are selected, so that a listing
 * tells what any plan will do, and two plans of one module never collide.
 */
#include "tools/plan/patches.h"

#include "tools/plan/scan.h"
#include "tools/symbols/ranges.h"

#include <calltap/detail/code.h>

static uint64_t patch_start(const struct function *function)
{
    return function->address + function->patch.offset;
}

static struct range *padding_after(const struct scan *scan, const struct function *function)
{
    uint64_t end = function->address + function->size;
    struct range *padding = (struct range *)ranges_find(scan->padding, end);

    return padding != NULL && padding->start == end ? padding : NULL;
}

static void skip_landing_mark(const struct binary *binary, struct function *function)
{
    struct calltap_private_instruction first;
    size_t room;
    const uint8_t *code = binary_bytes(binary, function->address, &room);

    if (calltap_private_decode(code, function->size, function->address, &first) &&
        first.is_landing_mark)
        function->patch.offset = first.length;
}

/* Make room for a jump of @least bytes, or tell why not. A padding's value is how much is taken. */
static const char *displace(const struct binary *binary, struct scan *scan,
                            struct function *function, unsigned least)
{
    struct range *padding = padding_after(scan, function);
    uint64_t start = patch_start(function);
    uint64_t end = function->address + function->size;
    size_t room;
    const uint8_t *code = binary_bytes(binary, start, &room);
    unsigned length;

    if (function_before(binary->functions, start) != function)
        return "another function starts right after its landing mark";
    if (padding != NULL && padding->value == 0)
        end = padding->end;

    const char *obstacle = calltap_private_displace(code, MIN(end - start, room), least, &length);

    if (obstacle != NULL)
        return obstacle;
    if (scan_next_landing(scan, start + 1, start + length) < start + length)
        return "a branch lands within its first bytes";
    if (padding != NULL && start + length > padding->start)
        padding->value = start + length - padding->start;
    function->patch.length = length;
    memcpy(function->patch.bytes, code, length);
    return NULL;
}

/* *@first is the first padding that is not yet out of reach, since functions come in order. */
static bool take_padding(const struct binary *binary, struct scan *scan, struct function *function,
                         unsigned *first)
{
    int64_t origin = (int64_t)patch_start(function) + CALLTAP_PRIVATE_SHORT_JUMP;

    for (unsigned i = *first; i < scan->padding->len; i++) {
        struct range *padding = &g_array_index(scan->padding, struct range, i);
        int64_t place = MAX((int64_t)(padding->start + padding->value), origin + INT8_MIN);

        if ((int64_t)padding->end < origin + INT8_MIN)
            *first = i + 1;
        if ((int64_t)padding->start > origin + INT8_MAX)
            break;
        if (place <= origin + INT8_MAX &&
            place + CALLTAP_PRIVATE_LONG_JUMP <= (int64_t)padding->end) {
            padding->value = place + CALLTAP_PRIVATE_LONG_JUMP - padding->start;
            function->patch.padding = (int16_t)(place - (int64_t)patch_start(function));
            memcpy(function->patch.padding_bytes, binary_bytes(binary, place, &(size_t){0}),
                   CALLTAP_PRIVATE_LONG_JUMP);
            return true;
        }
    }
    return false;
}

static void try_short_jumps(const struct binary *binary, struct scan *scan)
{
    const struct functions *functions = binary->functions;
    unsigned first = 0;

    for (unsigned i = 0; i < functions->all->len; i++) {
        struct function *function = function_at(functions, i);

        if (function->obstacle == NULL ||
            displace(binary, scan, function, CALLTAP_PRIVATE_SHORT_JUMP) != NULL)
            continue;
        if (take_padding(binary, scan, function, &first))
            function->obstacle = NULL;
        else
            function->obstacle =
                g_strconcat(function->obstacle, ", and no free padding is near", NULL);
    }
}

static bool is_part_of(const struct functions *functions, const struct function *function,
                       uint64_t address)
{
    if (address - function->address < function->size)
        return true;

    const struct range *cold = ranges_find(functions->cold_parts, address);

    for (unsigned i = 0; cold != NULL && i < function->alias_count; i++) {
        if (strcmp(function->aliases[i].name.symbol, (const char *)cold->value) == 0)
            return true;
    }
    return false;
}

static void find_loops(const struct functions *functions, const struct scan *scan)
{
    for (unsigned i = 0; i < scan->jumps->len; i++) {
        const struct jump *jump = &g_array_index(scan->jumps, struct jump, i);
        struct function *function = function_before(functions, jump->to);

        if (jump->to <= patch_start(function) && is_part_of(functions, function, jump->from))
            function->loops_to_entry = true;
    }
}

void patches_choose(struct binary *binary)
{
    struct functions *functions = functions_of(binary);
    struct scan scan;

    if (functions->has_patches || functions->all->len == 0 || binary->refusal != NULL)
        return;
    functions->has_patches = true;
    if (!scan_code(&scan, binary)) {
        binary->refusal = "its module's code is spread over more than 1 GB";
        return;
    }
    for (unsigned i = 0; i < functions->all->len; i++) {
        struct function *function = function_at(functions, i);

        skip_landing_mark(binary, function);
        function->obstacle = displace(binary, &scan, function, CALLTAP_PRIVATE_LONG_JUMP);
    }
    if (CALLTAP_PRIVATE_SHORT_JUMP < CALLTAP_PRIVATE_LONG_JUMP)
        try_short_jumps(binary, &scan);
    find_loops(functions, &scan);
    functions->vectors = scan.vectors;
    scan_clear(&scan);
}
