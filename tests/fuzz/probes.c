/* A libFuzzer target for the reader of plans, and for the relocator. Each input goes to both. */
#include "probe/code.h"
#include "probe/plan_reader.h"
#include "probe/probe.h"

#include <stdlib.h>

/* The code of the machine names these parts of the stubs, but no probed call is made here. */
const char ct_thunks[1], ct_landing_pad[1];
uintptr_t ct_thunk_returns[1];

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Return whether it could be moved. What was written must be whole instructions. */
static bool relocate(const uint8_t *displaced, unsigned length, uintptr_t from, uintptr_t to)
{
    uint8_t bytes[CT_MAX_RELOCATED];
    struct ct_code code = {bytes, to, 0};
    struct calltap_private_instruction instruction;

    if (ct_relocate(&code, displaced, length, from, NULL) != NULL)
        return false;
    require(code.size > 0 && code.size <= sizeof bytes);
    for (size_t at = 0; at < code.size; at += instruction.length)
        require(calltap_private_decode(bytes + at, code.size - at, to + at, &instruction));
    return true;
}

/* Whether an instruction names an address so far away that a stub may not reach it. */
static bool names_far_address(const uint8_t *code, unsigned length, uintptr_t from)
{
    const uintptr_t reach = CT_JUMP_REACH - 2 * CT_MAX_RELOCATED;
    struct calltap_private_instruction instruction;

    for (unsigned at = 0; at < length; at += instruction.length) {
        require(calltap_private_decode(code + at, length - at, from + at, &instruction));

        uintptr_t named = instruction.target ?: instruction.data;

        if (named != 0 && named - from + reach > 2 * reach)
            return true;
    }
    return false;
}

static const uintptr_t origin = (uintptr_t)1 << 40;

static void try_as_code(const uint8_t *code, size_t size, unsigned least)
{
    unsigned length;

    if (calltap_private_displace(code, size, least, &length) != NULL)
        return;
    require(length >= least && length <= size && length <= CT_MAX_DISPLACED);
    require(relocate(code, length, origin, origin - CT_MAX_RELOCATED) ||
            names_far_address(code, length, origin));
}

static void try_function(const struct ct_plan *plan, const struct ct_plan_function *function)
{
    struct ct_signature signature;

    require(strlen(plan->texts + function->name) < plan->size);
    require(strlen(plan->texts + function->file) < plan->size);
    relocate(function->patch.bytes, function->patch.length, origin, origin - CT_MAX_RELOCATED);
    ct_plan_get_signature(plan, function, &signature);
    require(ct_probe_count_moves(&signature) <= (CT_MAX_PROBED_ARGS + 1) * CT_MAX_PIECES);
    for (unsigned i = 0; i < signature.arg_count + signature.has_result; i++) {
        const struct ct_passed_value *value = &signature.values[i];

        require(strlen(value->name) < plan->size && strlen(value->type_name) < plan->size);
        require(value->enumerators == NULL || strlen(value->enumerators) < plan->size);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ct_plan plan;

    try_as_code(data, size, 1);
    try_as_code(data, size, CALLTAP_PRIVATE_SHORT_JUMP);
    try_as_code(data, size, CALLTAP_PRIVATE_LONG_JUMP);
    if (!ct_plan_open(&plan, data, size))
        return 0;
    for (uint32_t i = 0; i < plan.header->function_count; i++)
        try_function(&plan, &plan.functions[i]);
    return 0;
}
