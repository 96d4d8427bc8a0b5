/*
 * The named stacks of the heap and of locks.
 *
 * A stack is its innermost place and its caller's stack, so stacks share their outer frames, and
 * each context of a trace is named once. A stack carries a hash of its names and its match with the
 * filter, both of which follow from its caller's.
 */
#include "tools/analysis/stacks.h"

#include "base/filter.h"

#include <string.h>

enum {
    HASH_FACTOR = 1000003,
    MARKED_FRAMES = 64, /* the bits of mixed_lines */
};

const struct stack_metric_info stack_metrics[STACK_METRICS] = {
    [METRIC_ALLOCATIONS] = {{"allocations", "", CALLTAP_COMBINE_SUM}, "allocations", MEASURE_HEAP},
    [METRIC_ALLOCATED] = {{"allocated", "bytes", CALLTAP_COMBINE_SUM},
                          "allocated_bytes",
                          MEASURE_HEAP},
    [METRIC_PEAK] = {{"peak", "bytes", CALLTAP_COMBINE_SUM}, "peak_bytes", MEASURE_HEAP},
    [METRIC_LIVE] = {{"live", "bytes", CALLTAP_COMBINE_SUM}, "live_bytes", MEASURE_HEAP},
    [METRIC_WAIT] = {{"wait", "ns", CALLTAP_COMBINE_SUM}, "wait_ns", MEASURE_LOCKS},
    [METRIC_BLAME] = {{"blame", "ns", CALLTAP_COMBINE_SUM}, "wait_ns", MEASURE_LOCKS},
    [METRIC_LIVE_BLOCKS] = {{"blocks", "", CALLTAP_COMBINE_SUM}, "live_blocks", MEASURE_HEAP},
    [METRIC_SAMPLES] = {{"samples", "", CALLTAP_COMBINE_SUM}, "samples", MEASURE_HEAP},
    [METRIC_CONTENDED] = {{"contended", "", CALLTAP_COMBINE_SUM}, "contended", MEASURE_LOCKS},
    [METRIC_ACQUISITIONS] = {{"acquisitions", "", CALLTAP_COMBINE_SUM},
                             "acquisitions",
                             MEASURE_LOCKS},
    [METRIC_HOLD] = {{"hold", "ns", CALLTAP_COMBINE_SUM}, "hold_ns", MEASURE_LOCKS},
};

struct stack_table {
    struct naming *naming;
    GArray *terms; /* of the filter, as struct ct_span */
    GHashTable *stacks;
    const GArray *contexts;
    const struct stack **by_context;
    GArray *unnamed; /* contexts on the way to one that has its stack */
};

int stack_metric_find(const char *name)
{
    for (int i = 0; name != NULL && i < NAMED_METRICS; i++) {
        if (g_ascii_strcasecmp(stack_metrics[i].metric.name, name) == 0)
            return i;
    }
    return -1;
}

void stack_values_add(struct stack_values *sum, const struct stack_values *part)
{
    for (unsigned i = 0; i < STACK_METRICS; i++)
        sum->of[i] += part->of[i];
}

int stack_values_compare(const struct stack_values *left, const struct stack_values *right,
                         enum stack_metric metric)
{
    const enum stack_metric order[] = {metric,           METRIC_PEAK, METRIC_LIVE,
                                       METRIC_ALLOCATED, METRIC_WAIT, METRIC_HOLD};

    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        if (left->of[order[i]] != right->of[order[i]])
            return left->of[order[i]] > right->of[order[i]] ? -1 : 1;
    }
    return 0;
}

unsigned stack_hash_names(const void *stack)
{
    return ((const struct stack *)stack)->names_hash;
}

/* The file's name, and for a package that of its folder too. The rest may differ between runs. */
static const char *script_of(const struct function *function)
{
    const char *path = function->declared_in ?: "";
    const char *slash = strrchr(path, '/');

    if (slash != NULL && g_str_has_prefix(slash, "/__"))
        slash = memrchr(path, '/', slash - path);
    return slash != NULL ? slash + 1 : path;
}

/* Every script has a "<module>", and many have a "run". */
static bool is_called_the_same(const struct function *left, const struct function *right)
{
    return left == right ||
           (left->name == right->name &&
            (left->kind != FUNCTION_LOGICAL || strcmp(script_of(left), script_of(right)) == 0));
}

gboolean stack_has_same_names(const void *left_data, const void *right_data)
{
    const struct stack *left = left_data;
    const struct stack *right = right_data;

    if (left->depth != right->depth)
        return false;
    for (; left != right; left = left->caller, right = right->caller) {
        if (!is_called_the_same(left->place->function, right->place->function))
            return false;
    }
    return true;
}

static unsigned hash_stack(const void *data)
{
    const struct stack *stack = data;

    return g_direct_hash(stack->caller) * 31 + stack->place->number;
}

static gboolean is_same_stack(const void *left_data, const void *right_data)
{
    const struct stack *left = left_data;
    const struct stack *right = right_data;

    return left->caller == right->caller && left->place == right->place;
}

struct stack_table *stack_table_new(struct naming *naming, const char *filter)
{
    struct stack_table *table = g_new(struct stack_table, 1);
    struct ct_span rest = ct_span_of(filter ?: "");

    *table = (struct stack_table){
        .naming = naming,
        .terms = g_array_new(FALSE, FALSE, sizeof(struct ct_span)),
        .stacks = g_hash_table_new_full(hash_stack, is_same_stack, g_free, NULL),
        .unnamed = g_array_new(FALSE, FALSE, sizeof(unsigned)),
    };
    for (struct ct_span term; ct_filter_next_term(&rest, &term);)
        g_array_append_val(table->terms, term);
    return table;
}

void stack_table_free(struct stack_table *table)
{
    g_array_unref(table->terms);
    g_array_unref(table->unnamed);
    g_hash_table_unref(table->stacks);
    g_free(table->by_context);
    g_free(table);
}

/* A module's domain is its name up to ".so", as for probes. */
unsigned stack_table_match(const struct stack_table *table, const char *module, const char *name)
{
    if (table->terms->len == 0)
        return 0;

    const char *suffix = strstr(module, ".so");
    g_autofree char *domain =
        suffix == NULL ? g_strdup(module) : g_strndup(module, suffix - module);

    for (unsigned i = table->terms->len; i > 0; i--) {
        if (ct_term_matches(g_array_index(table->terms, struct ct_span, i - 1), domain, name))
            return i;
    }
    return 0;
}

static bool is_excluding(const struct stack_table *table, unsigned index)
{
    return *g_array_index(table->terms, struct ct_span, index).start == '!';
}

bool stack_table_selects(const struct stack_table *table, unsigned last_term)
{
    if (last_term == 0)
        return table->terms->len == 0 || is_excluding(table, 0);
    return !is_excluding(table, last_term - 1);
}

/* A C++ function is also matched without its parameters. */
static unsigned match_function(const struct stack_table *table, const struct function *function)
{
    if (table->terms->len == 0)
        return 0;

    g_autofree char *short_name = g_strndup(function->name, strcspn(function->name, "("));
    unsigned whole_match = stack_table_match(table, function->module, function->name);
    unsigned short_match = stack_table_match(table, function->module, short_name);

    return MAX(whole_match, short_match);
}

static const struct stack *push(struct stack_table *table, const struct stack *caller,
                                const struct place *place)
{
    const struct stack outer = caller != NULL ? *caller : (struct stack){0};
    struct stack stack = {.caller = caller, .place = place};

    if (place->is_hidden || outer.depth == DEEPEST_PATH)
        return caller;

    struct stack *kept = g_hash_table_lookup(table->stacks, &stack);

    if (kept != NULL)
        return kept;

    unsigned own_term = match_function(table, place->function);

    stack.depth = outer.depth + 1;
    stack.number = g_hash_table_size(table->stacks);
    stack.names_hash = outer.names_hash * HASH_FACTOR + g_str_hash(place->function->name);
    stack.last_term = MAX(outer.last_term, own_term);
    kept = g_memdup2(&stack, sizeof stack);
    g_hash_table_add(table->stacks, kept);
    return kept;
}

const struct stack *stack_table_placeholder(struct stack_table *table, const char *name)
{
    return push(table, NULL, naming_placeholder(table->naming, name));
}

void stack_table_use(struct stack_table *table, const GArray *contexts)
{
    g_free(table->by_context);
    table->contexts = contexts;
    table->by_context = g_new0(const struct stack *, contexts->len);
}

const struct stack *stack_table_find(struct stack_table *table, unsigned context)
{
    const struct context *contexts = (const struct context *)table->contexts->data;

    g_array_set_size(table->unnamed, 0);
    for (; context != 0 && table->by_context[context] == NULL; context = contexts[context].parent)
        g_array_append_val(table->unnamed, context);

    const struct stack *stack = table->by_context[context];

    for (unsigned i = table->unnamed->len; i-- > 0;) {
        context = g_array_index(table->unnamed, unsigned, i);
        for (const struct place *const *place = naming_places(table->naming, &contexts[context]);
             *place != NULL; place++)
            stack = push(table, stack, *place);

        /* Or a long chain of hidden frames would be walked again for each stack below it. */
        if (stack == NULL)
            stack = stack_table_placeholder(table, "[cut stack]");
        table->by_context[context] = stack;
    }
    return stack ?: stack_table_placeholder(table, "[unknown stack]");
}

GArray *stack_rows_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct stack_row));
}

/* Of two stacks that have the same names. */
static uint64_t find_mixed_lines(const struct stack *left, const struct stack *right)
{
    uint64_t mixed = 0;

    for (unsigned i = 0; left != right && i < MARKED_FRAMES; i++) {
        if (left->place->line != right->place->line)
            mixed |= UINT64_C(1) << i;
        left = left->caller;
        right = right->caller;
    }
    return mixed;
}

static GArray *merge_rows(const GArray *rows, GHashFunc hash, GEqualFunc is_equal)
{
    g_autoptr(GHashTable) places = g_hash_table_new(hash, is_equal); /* in the result, plus 1 */
    GArray *merged = stack_rows_new();

    for (unsigned i = 0; rows != NULL && i < rows->len; i++) {
        const struct stack_row *row = &g_array_index(rows, struct stack_row, i);
        unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(places, row->stack));

        if (place == 0) {
            g_array_append_vals(merged, row, 1);
            g_hash_table_insert(places, (void *)row->stack, GUINT_TO_POINTER(merged->len));
            continue;
        }

        struct stack_row *sum = &g_array_index(merged, struct stack_row, place - 1);

        stack_values_add(&sum->values, &row->values);
        sum->mixed_lines |= find_mixed_lines(sum->stack, row->stack);
    }
    return merged;
}

GArray *stack_rows_sum(const GArray *rows)
{
    return merge_rows(rows, NULL, NULL);
}

static int compare_rows(const void *left_data, const void *right_data, void *metric)
{
    const struct stack_row *left = left_data;
    const struct stack_row *right = right_data;

    return stack_values_compare(&left->values, &right->values, GPOINTER_TO_UINT(metric))
               ?: (int)left->stack->number - (int)right->stack->number;
}

GArray *stack_rows_rank(const GArray *rows, enum stack_metric metric, bool keeps_lines)
{
    g_autoptr(GArray) by_line = stack_rows_sum(rows);

    g_array_sort_with_data(by_line, compare_rows, GUINT_TO_POINTER(metric));
    if (keeps_lines)
        return g_steal_pointer(&by_line);

    GArray *by_name = merge_rows(by_line, stack_hash_names, stack_has_same_names);

    g_array_sort_with_data(by_name, compare_rows, GUINT_TO_POINTER(metric));
    return by_name;
}

void stack_rows_drop_zeros(GArray *rows, enum stack_metric metric)
{
    struct stack_row *all = (struct stack_row *)rows->data;
    unsigned kept = 0;

    for (unsigned i = 0; i < rows->len; i++) {
        /* The wait that was a killed process's last sign of life has no length. */
        bool has_waited = metric == METRIC_WAIT && all[i].values.of[METRIC_CONTENDED] > 0;

        if (all[i].values.of[metric] > 0 || has_waited)
            all[kept++] = all[i];
    }
    g_array_set_size(rows, kept);
}

static struct path *path_of(struct profile *profile, const struct stack *stack, GHashTable *paths)
{
    if (stack == NULL)
        return profile->paths->pdata[0];

    struct path *path = g_hash_table_lookup(paths, stack);

    if (path == NULL) {
        path = profile_descend(profile, path_of(profile, stack->caller, paths), stack->place);
        g_hash_table_insert(paths, (void *)stack, path);
    }
    return path;
}

struct profile *stack_rows_profile(const GArray *parts, enum stack_metric metric)
{
    g_autoptr(GArray) rows = stack_rows_sum(parts);
    g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL); /* by stack */
    struct profile *profile = profile_new(stack_metrics[metric].measure);

    profile->metric = &stack_metrics[metric].metric;
    for (unsigned i = 0; i < rows->len; i++) {
        const struct stack_row *row = &g_array_index(rows, struct stack_row, i);
        double value = row->values.of[metric];

        if (value > 0)
            cost_add(&path_of(profile, row->stack, paths)->own,
                     &(struct cost){.count = 1, .ns = value});
    }
    profile_finish(profile);
    return profile;
}
