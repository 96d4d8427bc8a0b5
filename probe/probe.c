/* Making a probe's site and its moves from a signature. */
#include "probe/probe.h"

#include "probe/machine.h"

static bool is_sound(const struct ct_piece *piece, const struct ct_passed_value *value,
                     bool is_result)
{
    if (piece->size == 0 || (uint32_t)piece->offset + piece->size > value->size)
        return false;
    if (piece->place == CT_PLACE_STACK)
        return !is_result;
    return ct_register_offset(piece, is_result) >= 0;
}

int ct_probe_count_moves(const struct ct_signature *signature)
{
    uint32_t offset = 0;
    int count = 0;

    if (signature->arg_count > CT_MAX_PROBED_ARGS)
        return -1;
    for (unsigned i = 0; i < signature->arg_count + signature->has_result; i++) {
        const struct ct_passed_value *value = &signature->values[i];

        if (value->size > CT_MAX_PARAMS_SIZE || value->piece_count > CT_MAX_PIECES)
            return -1;
        offset = ct_param_offset(offset, value->size) + value->size;
        for (unsigned j = 0; j < value->piece_count; j++, count++) {
            if (!is_sound(&value->pieces[j], value, i == signature->arg_count))
                return -1;
        }
    }
    return offset <= CT_MAX_PARAMS_SIZE ? count : -1;
}

static void arm(const calltap_site *site, void *probe, void *notice)
{
    const char **text = notice;

    /* It may be armed while it is being added, before anybody has been given the site. */
    ((struct ct_probe *)probe)->site = site;
    __atomic_store_n(((struct ct_probe *)probe)->is_armed, true, __ATOMIC_RELEASE);
    if (text != NULL && *text != NULL) {
        calltap_notice(*text);
        *text = NULL;
    }
}

static void disarm(const calltap_site *site, void *probe, void *notice)
{
    (void)site;
    (void)notice;
    __atomic_store_n(((struct ct_probe *)probe)->is_armed, false, __ATOMIC_RELAXED);
}

int ct_probe_create_provider(const char **notice, calltap_provider **out)
{
    static const struct calltap_provider_hooks hooks = {sizeof hooks, arm, disarm};

    return calltap_provider_create(&hooks, (void *)notice, out);
}

static struct ct_move move_of(const struct ct_piece *piece, const struct ct_passed_value *value,
                              uint32_t offset, bool is_result)
{
    bool is_in_register = piece->place == CT_PLACE_GENERAL || piece->place == CT_PLACE_VECTOR;

    return (struct ct_move){
        .place = piece->place,
        .is_word = is_in_register && piece->size <= sizeof(uint64_t) &&
                   piece->offset % sizeof(uint64_t) == 0,
        .is_signed = value->type == CALLTAP_TYPE_SIGNED,
        .from =
            piece->place == CT_PLACE_STACK ? piece->number : ct_register_offset(piece, is_result),
        .to = offset + piece->offset,
        .size = piece->size,
    };
}

int ct_probe_define(struct ct_probe *probe, calltap_provider *provider,
                    const struct ct_probe_description *description)
{
    const struct ct_signature *signature = description->signature;
    bool has_result = signature->has_result && !description->does_not_return;
    struct calltap_param params[CT_MAX_PROBED_ARGS + 1];
    uint32_t result_offset = 0;
    struct ct_move *move = probe->moves;
    unsigned move_counts[2] = {0, 0};
    uint32_t offset = 0;

    for (unsigned i = 0; i < signature->arg_count + has_result; i++) {
        const struct ct_passed_value *value = &signature->values[i];
        bool is_result = i == signature->arg_count;

        offset = ct_param_offset(offset, value->size);
        params[i] =
            (struct calltap_param){{value->name,
                                    value->type_name,
                                    value->type,
                                    value->size,
                                    {.enumerators = value->enumerators, .details = value->details}},
                                   offset};
        for (unsigned j = 0; j < value->piece_count; j++)
            *move++ = move_of(&value->pieces[j], value, offset, is_result);
        result_offset = offset;
        move_counts[is_result] += value->piece_count;
        offset += value->size;
    }
    offset = ct_param_offset(offset, 0);

    /* Open calls may be reading a probe that is defined again, so only final values are stored. */
    probe->arg_moves = move_counts[false];
    probe->result_moves = move_counts[true];
    probe->result_offset = has_result ? result_offset : offset;
    probe->result_words = (offset - probe->result_offset) / sizeof(uint64_t);

    const struct calltap_function function = {
        .size = sizeof function,
        .domain = description->domain,
        .name = description->name,
        .file = description->file,
        .line = description->line,
        .arg_count = signature->arg_count,
        .args = params,
        .result = has_result ? &params[signature->arg_count] : NULL,
        .params_size = offset,
        .address = (const void *)description->address,
        .flags = (description->does_not_return ? CALLTAP_FUNCTION_NORETURN : 0) |
                 (signature->can_be_skipped ? 0 : CALLTAP_FUNCTION_UNSKIPPABLE),
    };

    int status = calltap_provider_add(provider, &function, probe, &probe->site);

    if (status == 0)
        probe->site_id = calltap_site_id(probe->site);
    return status;
}
