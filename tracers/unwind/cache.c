/*
 * The rules of frames that were walked before.
 *
 * Finding a function's entry and running its instructions takes most of a walk, and gives the same
 * rules each time. So all threads share a table of them, by address. A new address takes the place
 * of an old one.
 *
 * Each place is a sequence lock. A writer makes its version odd, and gives up if it already is; a
 * reader that sees it odd or changed has a miss. Nobody waits, so a signal may come at any point,
 * and a fork at worst leaves one place unusable.
 */
#include "tracers/unwind/cache.h"

#include "base/compiler.h"
#include "base/hash.h"
#include "base/notes.h"

#include <link.h>

enum {
    PLACE_BITS = 13,
    WORDS = sizeof(struct ct_plain_rules) / sizeof(uint64_t),
};

union words {
    struct ct_plain_rules plain;
    uint64_t words[WORDS];
};

static struct place {
    _Atomic uint64_t version;
    _Atomic uint64_t words[WORDS];
} places[1 << PLACE_BITS];

static struct place *place_of(uintptr_t pc)
{
    return &places[ct_hash_word(pc) >> (64 - PLACE_BITS)];
}

static uint32_t stamp_of(const struct dl_find_object *module)
{
    size_t count;

    if (module->dlfo_link_map == NULL)
        return CT_STAMP_NONE;
    if (ct_module_is_lasting(module))
        return CT_STAMP_LASTING;

    const Elf64_Phdr *segments = ct_segments_of(module, &count);
    struct ct_notes notes = ct_notes_read(module->dlfo_link_map->l_addr, segments, count);
    uint64_t start;

    /* A build id is a hash already. */
    if (notes.build_id_size < sizeof start)
        return CT_STAMP_NONE;
    memcpy(&start, notes.build_id, sizeof start);
    return ct_hash_word(start ^ (uintptr_t)module->dlfo_map_start) >> 32 | (CT_STAMP_LASTING + 1);
}

bool ct_walked_module_find(uintptr_t pc, struct ct_walked_module *module)
{
    if (pc >= (uintptr_t)module->object.dlfo_map_start &&
        pc < (uintptr_t)module->object.dlfo_map_end)
        return true;
    if (_dl_find_object((void *)pc, &module->object) != 0)
        return false;
    module->stamp = stamp_of(&module->object);
    return true;
}

bool ct_plain_rules_find(uintptr_t pc, struct ct_plain_rules *plain)
{
    struct place *place = place_of(pc);
    uint64_t version = atomic_load_explicit(&place->version, memory_order_acquire);
    union words copy;

    /* (A) pairs with (B): whoever reads a word of a new writer's also sees its odd version. */
#pragma GCC unroll 8
    for (int i = 0; i < WORDS; i++)
        copy.words[i] = atomic_load_explicit(&place->words[i], memory_order_acquire);
    *plain = copy.plain;
    return copy.plain.pc == pc && version != 0 && version % 2 == 0 &&
           version == ct_load_relaxed(place->version);
}

static bool add_saved(struct ct_plain_rules *plain, unsigned number, struct ct_rule rule)
{
    const int word = sizeof(uintptr_t);

    if (rule.kind == CT_RULE_SAME || rule.kind == CT_RULE_UNDEFINED)
        return true;
    if (rule.kind != CT_RULE_AT_OFFSET || plain->saved_count == CT_MOST_SAVED ||
        rule.value % word != 0 || rule.value / word != (int16_t)(rule.value / word) ||
        rule.value == 0)
        return false;
    if (number == plain->return_register)
        plain->return_at = (int16_t)(rule.value / word);
    if (number == CT_FRAME_POINTER)
        plain->frame_pointer_at = (int16_t)(rule.value / word);
    plain->saved[plain->saved_count] = number;
    plain->saved_at[plain->saved_count++] = (int16_t)(rule.value / word);
    return true;
}

void ct_plain_rules_keep(uintptr_t pc, uint32_t stamp, const struct ct_function *function,
                         const struct ct_rules *rules)
{
    union words copy = {
        .plain = {
            .pc = pc,
            .stamp = stamp,
            .function_offset = pc - function->start,
            .top_offset = rules->top.value,
            .top_register = rules->top_register,
            .return_register = function->return_register,
            .is_outermost = rules->registers[function->return_register].kind == CT_RULE_UNDEFINED,
        }};
    bool is_plain = stamp != CT_STAMP_NONE && !function->is_signal_frame &&
                    rules->top.kind == CT_RULE_OFFSET && pc - function->start <= UINT32_MAX;

    for (unsigned i = 0; is_plain && i < CT_REGISTERS; i++)
        is_plain = add_saved(&copy.plain, i, rules->registers[i]);

    struct place *place = place_of(pc);
    uint64_t version = ct_load_relaxed(place->version);

    if (!is_plain || version % 2 != 0 ||
        !atomic_compare_exchange_strong(&place->version, &version, version + 1))
        return;

    /* (B) pairs with (A). */
    for (int i = 0; i < WORDS; i++)
        atomic_store_explicit(&place->words[i], copy.words[i], memory_order_release);
    atomic_store_explicit(&place->version, version + 2, memory_order_release);
}
