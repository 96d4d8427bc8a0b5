/* Reading a plan, which is checked as any input is. */
#include "probe/plan_reader.h"

#include <calltap/detail/code.h>

static unsigned value_count_of(const struct ct_plan_function *function)
{
    if (function->flags & CT_FUNCTION_IS_UNTYPED)
        return 0;
    return function->arg_count + (function->flags & CT_FUNCTION_HAS_RESULT ? 1 : 0);
}

static bool is_sound_function(const struct ct_plan_header *header,
                              const struct ct_plan_function *function)
{
    const struct ct_patch *patch = &function->patch;

    return function->name < header->text_size && function->file < header->text_size &&
           function->arg_count <= CT_MAX_PROBED_ARGS &&
           (uint64_t)function->first_value + value_count_of(function) <= header->value_count &&
           patch->length <= CT_MAX_DISPLACED &&
           patch->length >=
               (patch->padding == 0 ? CALLTAP_PRIVATE_LONG_JUMP : CALLTAP_PRIVATE_SHORT_JUMP);
}

static bool is_sound_value(const struct ct_plan_header *header, const struct ct_plan_value *value)
{
    return value->name < header->text_size && value->type_name < header->text_size &&
           value->enumerators < header->text_size && value->details < header->text_size &&
           value->type <= CALLTAP_TYPE_OTHER;
}

bool ct_plan_open(struct ct_plan *plan, const void *bytes, size_t size)
{
    const struct ct_plan_header *header = bytes;

    if (size < sizeof *header || memcmp(header->magic, CT_PLAN_MAGIC, sizeof header->magic) != 0 ||
        header->function_count > CT_MAX_PLANNED || header->vectors > CT_VECTORS_ANY ||
        header->notice >= header->text_size ||
        size != sizeof *header + header->function_count * sizeof *plan->functions +
                    header->value_count * sizeof *plan->values + header->text_size)
        return false;
    plan->header = header;
    plan->size = size;
    plan->functions = (const struct ct_plan_function *)(header + 1);
    plan->values = (const struct ct_plan_value *)(plan->functions + header->function_count);
    plan->texts = (const char *)(plan->values + header->value_count);
    for (uint32_t i = 0; i < header->function_count; i++) {
        if (!is_sound_function(header, &plan->functions[i]))
            return false;
    }
    for (uint32_t i = 0; i < header->value_count; i++) {
        if (!is_sound_value(header, &plan->values[i]))
            return false;
    }
    return plan->texts[header->text_size - 1] == '\0';
}

void ct_plan_get_signature(const struct ct_plan *plan, const struct ct_plan_function *function,
                           struct ct_signature *signature)
{
    if (function->flags & CT_FUNCTION_IS_UNTYPED) {
        ct_signature_of_registers(signature);
        return;
    }
    signature->arg_count = function->arg_count;
    signature->has_result = function->flags & CT_FUNCTION_HAS_RESULT;
    signature->can_be_skipped = function->flags & CT_FUNCTION_CAN_BE_SKIPPED;
    for (unsigned i = 0; i < value_count_of(function); i++) {
        const struct ct_plan_value *value = &plan->values[function->first_value + i];

        signature->values[i] = (struct ct_passed_value){
            .name = plan->texts + value->name,
            .type_name = plan->texts + value->type_name,
            .enumerators = value->enumerators != 0 ? plan->texts + value->enumerators : NULL,
            .details = value->details != 0 ? plan->texts + value->details : NULL,
            .type = value->type,
            .size = value->size,
            .piece_count = value->piece_count,
        };
        memcpy(signature->values[i].pieces, value->pieces, sizeof value->pieces);
    }
}
