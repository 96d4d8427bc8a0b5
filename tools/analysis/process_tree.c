/*
 * The recorded processes as parents and children.
 *
 * The kernel uses pids again, so traces are taken in order of their starts, and a pid always means
 * the latest process that has had it on that host. A trace goes on with that process only if the
 * one before it ended in exec(), or is the piece before it.
 */
#include "tools/analysis/process_tree.h"

#include <string.h>

static void free_node(void *data)
{
    struct process_node *node = data;

    g_ptr_array_unref(node->traces);
    g_ptr_array_unref(node->children);
    g_free(node);
}

static int compare_starts(const void *left_place, const void *right_place)
{
    uint64_t left = (*(const struct process *const *)left_place)->wall_start_ns;
    uint64_t right = (*(const struct process *const *)right_place)->wall_start_ns;

    return (left > right) - (left < right);
}

static struct process_node *latest_with(GHashTable *by_pid, const char *host, uint32_t pid)
{
    g_autofree char *key = g_strdup_printf("%u %s", pid, host);

    return g_hash_table_lookup(by_pid, key);
}

static struct process_node *start_node(GHashTable *by_pid, GPtrArray *roots,
                                       const struct process *process)
{
    struct process_node *node = g_new(struct process_node, 1);

    *node = (struct process_node){
        .traces = g_ptr_array_new(),
        .parent = latest_with(by_pid, process->host, process->parent_pid),
        .children = g_ptr_array_new(),
        .start_ns = (double)process->wall_start_ns,
    };
    node->depth = node->parent != NULL ? node->parent->depth + 1 : 0;
    g_ptr_array_add(node->parent != NULL ? node->parent->children : roots, node);
    g_hash_table_insert(by_pid, g_strdup_printf("%u %s", process->pid, process->host), node);
    return node;
}

static void add_trace(GHashTable *by_pid, GPtrArray *roots, const struct process *process)
{
    struct process_node *node = latest_with(by_pid, process->host, process->pid);

    if (node == NULL ||
        (node->last->last_act != CT_ENDING_EXEC && !process_continues(process, node->last)))
        node = start_node(by_pid, roots, process);
    g_ptr_array_add(node->traces, (void *)process);
    node->last = process;
    node->duration_ns = (double)process->wall_start_ns - node->start_ns + process->duration_ns;
    node->cpu_ns += process->cpu_ns;
}

static unsigned find_signal(const struct process_node *node)
{
    if (node->parent == NULL)
        return 0;
    for (unsigned i = 0; i < node->parent->traces->len; i++) {
        const struct process *parent = node->parent->traces->pdata[i];

        for (unsigned j = 0; j < CT_MAX_KILLED; j++) {
            if (parent->killed[j].pid == node->last->pid)
                return parent->killed[j].signal;
        }
    }
    return 0;
}

static int compare_durations(const void *left_place, const void *right_place)
{
    double left_ns = (*(const struct process_node *const *)left_place)->duration_ns;
    double right_ns = (*(const struct process_node *const *)right_place)->duration_ns;

    return (left_ns < right_ns) - (left_ns > right_ns);
}

/* Backwards, since they are taken from the end. */
static void push_siblings(GPtrArray *stack, GPtrArray *siblings)
{
    g_ptr_array_sort(siblings, compare_durations);
    for (unsigned i = siblings->len; i-- > 0;)
        g_ptr_array_add(stack, siblings->pdata[i]);
}

GPtrArray *process_tree_of(const GPtrArray *processes)
{
    g_autoptr(GHashTable) by_pid = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    GPtrArray *tree = g_ptr_array_new_with_free_func(free_node);

    g_ptr_array_extend(in_order, (GPtrArray *)processes, NULL, NULL);
    g_ptr_array_sort(in_order, compare_starts);
    for (unsigned i = 0; i < in_order->len; i++)
        add_trace(by_pid, roots, in_order->pdata[i]);
    for (push_siblings(stack, roots); stack->len > 0;) {
        struct process_node *node = g_ptr_array_steal_index(stack, stack->len - 1);

        node->signal = find_signal(node);
        g_ptr_array_add(tree, node);
        push_siblings(stack, node->children);
    }
    return tree;
}

/* A trace of version 1 cannot tell a kill from _exit(). */
static bool has_died(const struct process *process)
{
    return process->ending == ENDING_DIED && process->last_act == CT_ENDING_UNKNOWN &&
           process->recording.clock != NULL;
}

bool process_node_has_exited(const struct process_node *node)
{
    return node->signal == 0 && node->last->last_act == CT_ENDING_EXIT;
}

static bool has_failed(const struct process_node *node)
{
    return process_node_has_exited(node) ? node->last->exit_status != 0
                                         : node->signal != 0 || has_died(node->last);
}

char *process_node_ending(const struct process_node *node)
{
    const char *signal_name = sigabbrev_np((int)node->signal);

    if (process_node_has_exited(node))
        return g_strdup_printf("exit %u", node->last->exit_status);
    if (node->signal != 0)
        return signal_name != NULL ? g_strconcat("SIG", signal_name, NULL)
                                   : g_strdup_printf("signal %u", node->signal);
    if (node->last->last_act == CT_ENDING_EXEC)
        return g_strdup("exec");
    if (node->last->ending == ENDING_RUNNING)
        return g_strdup("running");
    return g_strdup(has_died(node->last) ? "died" : NULL);
}

static int compare_programs(const void *left_data, const void *right_data)
{
    const struct program_totals *left = left_data;
    const struct program_totals *right = right_data;

    return (left->cpu_ns < right->cpu_ns) - (left->cpu_ns > right->cpu_ns)
               ?: strcmp(left->name, right->name);
}

GArray *programs_of(const GPtrArray *tree)
{
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal); /* plus 1 */
    GArray *programs = g_array_new(FALSE, TRUE, sizeof(struct program_totals));

    for (unsigned i = 0; i < tree->len; i++) {
        const struct process_node *node = tree->pdata[i];
        unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(places, node->last->program))
                             ?: g_array_set_size(programs, programs->len + 1)->len;
        struct program_totals *program = &g_array_index(programs, struct program_totals, place - 1);

        g_hash_table_insert(places, node->last->program, GUINT_TO_POINTER(place));
        program->name = node->last->program;
        program->count++;
        program->failures += has_failed(node);
        program->duration_ns += node->duration_ns;
        program->longest_ns = fmax(program->longest_ns, node->duration_ns);
        program->cpu_ns += fmax(node->cpu_ns, 0);
    }
    g_array_sort(programs, compare_programs);
    return programs;
}
