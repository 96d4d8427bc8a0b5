/*
 * Telling repeated runs apart.
 *
 * A process belongs with its ancestors, and trees that were alive at the same time, as the ranks of
 * a job are, belong together. Each such stretch goes by its first command. There are as many runs
 * as every command's stretches can be shared among evenly, in order of time: a suite of commands
 * that was recorded five times has five runs.
 */
#include "tools/analysis/runs.h"

#include "tools/analysis/process_tree.h"

/* A root, and all below it. */
struct family {
    unsigned first; /* places in the tree */
    unsigned end;
    double start_ns;
    double end_ns;
    const char *command; /* of its stretch */
    unsigned repeat;     /* how many stretches of that came earlier */
};

static int compare_families(const void *left_data, const void *right_data)
{
    const struct family *left = left_data;
    const struct family *right = right_data;

    return (left->start_ns > right->start_ns) - (left->start_ns < right->start_ns);
}

static GArray *families_of(const GPtrArray *tree)
{
    GArray *families = g_array_new(FALSE, FALSE, sizeof(struct family));

    for (unsigned i = 0; i < tree->len; i++) {
        const struct process_node *node = tree->pdata[i];

        if (node->parent == NULL)
            g_array_append_vals(families, &(struct family){.first = i, .start_ns = node->start_ns},
                                1);

        struct family *family = &g_array_index(families, struct family, families->len - 1);

        family->end = i + 1;
        family->end_ns = fmax(family->end_ns, node->start_ns + node->duration_ns);
    }
    g_array_sort(families, compare_families);
    return families;
}

static void number_family(struct runs *runs, const GPtrArray *tree, const struct family *family,
                          unsigned run)
{
    for (unsigned i = family->first; i < family->end; i++) {
        const GPtrArray *traces = ((const struct process_node *)tree->pdata[i])->traces;

        for (unsigned j = 0; j < traces->len; j++)
            g_hash_table_insert(runs->numbers,
                                g_strdup(((const struct process *)traces->pdata[j])->path),
                                GUINT_TO_POINTER(run));
    }
}

/* Return how many stretches there are, and count those of each command in @repeats. */
static unsigned find_stretches(const GPtrArray *tree, GArray *families, GHashTable *repeats)
{
    double end_ns = -INFINITY;
    const char *command = NULL;
    unsigned stretches = 0;
    unsigned repeat = 0;

    for (unsigned i = 0; i < families->len; i++) {
        struct family *family = &g_array_index(families, struct family, i);
        const struct process_node *root = tree->pdata[family->first];

        if (family->start_ns > end_ns) {
            command = ((const struct process *)root->traces->pdata[0])->command;
            repeat = GPOINTER_TO_UINT(g_hash_table_lookup(repeats, command));
            g_hash_table_insert(repeats, (void *)command, GUINT_TO_POINTER(repeat + 1));
            stretches++;
        }
        end_ns = fmax(end_ns, family->end_ns);
        family->command = command;
        family->repeat = repeat;
    }
    return stretches;
}

static void take_common_divisor(void *command, void *repeats, void *data)
{
    unsigned *divisor = data;

    (void)command;
    for (unsigned other = GPOINTER_TO_UINT(repeats); other != 0;) {
        unsigned rest = *divisor % other;

        *divisor = other;
        other = rest;
    }
}

struct runs runs_of(const GPtrArray *processes)
{
    g_autoptr(GHashTable) repeats = g_hash_table_new(g_str_hash, g_str_equal); /* by command */
    g_autoptr(GPtrArray) tree = process_tree_of(processes);
    g_autoptr(GArray) families = families_of(tree);
    struct runs runs = {.numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    unsigned stretches = find_stretches(tree, families, repeats);

    g_hash_table_foreach(repeats, take_common_divisor, &runs.count);
    runs.starts_ns = g_new0(double, runs.count + 1);
    runs.commands = stretches / MAX(runs.count, 1);
    for (unsigned i = 0; i < families->len; i++) {
        const struct family *family = &g_array_index(families, struct family, i);
        uint64_t all = GPOINTER_TO_UINT(g_hash_table_lookup(repeats, family->command));
        unsigned run = (uint64_t)family->repeat * runs.count / MAX(all, 1);

        number_family(&runs, tree, family, run);
        if (runs.starts_ns[run] == 0)
            runs.starts_ns[run] = family->start_ns;
    }
    return runs;
}

unsigned runs_find(const struct runs *runs, const struct process *process)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(runs->numbers, process->path));
}

bool runs_took_turns(const struct runs *left, const struct runs *right)
{
    if (left->count != right->count || left->count < 2)
        return false;
    for (unsigned i = 1; i < left->count; i++) {
        if (fmax(left->starts_ns[i - 1], right->starts_ns[i - 1]) >
            fmin(left->starts_ns[i], right->starts_ns[i]))
            return false;
    }
    return true;
}

void runs_clear(struct runs *runs)
{
    g_clear_pointer(&runs->starts_ns, g_free);
    g_clear_pointer(&runs->numbers, g_hash_table_unref);
}
