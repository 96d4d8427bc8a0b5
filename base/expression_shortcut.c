/*
 * Finding an expression's shortcut. Most are an integer argument, perhaps masked, perhaps compared
 * with a constant. Every such comparison asks whether the number lies in a range, which may wrap
 * around, so one subtraction and one test decide it.
 */
#include "base/expression_parts.h"

static bool take_masked(const struct ct_node *nodes, const struct ct_node *node,
                        struct ct_shortcut *shortcut)
{
    shortcut->mask = UINT64_MAX;
    if (node->operation == CT_BIT_AND && nodes[node->right].operation == CT_CONSTANT) {
        shortcut->mask = nodes[node->right].bits;
        node = &nodes[node->left];
    }
    if (node->operation != CT_ARGUMENT || node->class == CT_CLASS_REAL ||
        (node->size != sizeof(uint64_t) && node->size != sizeof(uint32_t)))
        return false;
    shortcut->index = node->left;
    shortcut->is_wide = node->size == sizeof(uint64_t);
    if (!shortcut->is_wide && node->class == CT_CLASS_UNSIGNED)
        shortcut->mask &= UINT32_MAX;
    return true;
}

/* False for a comparison that never holds, which no range can say. */
static bool take_range(enum ct_operation operation, enum ct_class class, uint64_t constant,
                       struct ct_shortcut *shortcut)
{
    uint64_t least = class == CT_CLASS_SIGNED ? (uint64_t)INT64_MIN : 0;
    uint64_t greatest = least - 1;
    const uint64_t ranges[][2] = {
        [CT_EQUAL] = {constant, constant},       [CT_UNEQUAL] = {constant + 1, constant - 1},
        [CT_LESS] = {least, constant - 1},       [CT_AT_MOST] = {least, constant},
        [CT_GREATER] = {constant + 1, greatest}, [CT_AT_LEAST] = {constant, greatest},
    };

    shortcut->first = ranges[operation][0];
    shortcut->span = ranges[operation][1] - shortcut->first;
    return !(operation == CT_LESS && constant == least) &&
           !(operation == CT_GREATER && constant == greatest);
}

void ct_expression_find_shortcut(struct ct_expression *expression, enum ct_purpose purpose)
{
    const struct ct_node *nodes = expression->nodes;
    const struct ct_node *root = &nodes[expression->root];
    struct ct_shortcut *shortcut = &expression->shortcut;
    bool is_comparison = root->operation >= CT_EQUAL && root->operation <= CT_AT_LEAST;

    if (expression->traits != 0)
        return;
    if (is_comparison && purpose == CT_PURPOSE_CONDITION)
        shortcut->exists =
            nodes[root->right].operation == CT_CONSTANT && root->size != CT_CLASS_REAL &&
            take_masked(nodes, &nodes[root->left], shortcut) &&
            take_range(root->operation, root->size, nodes[root->right].bits, shortcut);
    else
        shortcut->exists = take_masked(nodes, root, shortcut) &&
                           take_range(CT_UNEQUAL, CT_CLASS_UNSIGNED, 0, shortcut);
}
