/* Putting processes on one timeline. */
#include "tools/analysis/alignment.h"

/* A host's two clocks part by more than this only across a boot, or a step of the wall clock. */
#define LARGEST_DRIFT_NS 1e9

struct host {
    const struct process *first;
    double start_ns;
    double together_ns;
};

static double between(uint64_t earlier, uint64_t later)
{
    return (double)(int64_t)(later - earlier);
}

static double start_of(const struct process *process, GHashTable *hosts, uint64_t wall_zero_ns)
{
    struct host *host = g_hash_table_lookup(hosts, process->host);
    bool has_wall = process->wall_start_ns != 0;
    double by_wall_ns = has_wall ? between(wall_zero_ns, process->wall_start_ns) : 0;

    if (process->clock_unit_ns == 0)
        return 0;
    if (host == NULL) {
        host = g_memdup2(&(struct host){process, by_wall_ns, UNKNOWN_NS}, sizeof *host);
        g_hash_table_insert(hosts, process->host, host);
    }

    double ns = host->start_ns +
                between(host->first->clock_start, process->clock_start) * process->clock_unit_ns;

    if (has_wall != (host->first->wall_start_ns != 0) ||
        (has_wall && fabs(ns - by_wall_ns) > LARGEST_DRIFT_NS))
        ns = by_wall_ns;
    host->together_ns = fmin(host->together_ns, ns + process->mpi_ready_ns);
    return ns;
}

static double spread_of(GHashTable *hosts)
{
    g_autoptr(GList) all = g_hash_table_get_values(hosts);
    double earliest_ns = INFINITY;
    double latest_ns = -INFINITY;

    for (GList *link = all; link != NULL; link = link->next) {
        double ns = ((const struct host *)link->data)->together_ns;

        if (isnan(ns))
            return UNKNOWN_NS;
        earliest_ns = fmin(earliest_ns, ns);
        latest_ns = fmax(latest_ns, ns);
    }
    return g_hash_table_size(hosts) > 1 ? latest_ns - earliest_ns : UNKNOWN_NS;
}

struct alignment *alignment_new(const GPtrArray *processes)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    struct alignment *alignment = g_new0(struct alignment, 1);
    const struct process *const *all = (const struct process *const *)processes->pdata;
    uint64_t wall_zero_ns = 0;
    double earliest_ns = INFINITY;

    alignment->starts_ns = g_new(double, processes->len);
    for (unsigned i = 0; i < processes->len; i++) {
        wall_zero_ns = wall_zero_ns ?: all[i]->wall_start_ns;
        alignment->lacks_wall_clock |= all[i]->wall_start_ns == 0;
        alignment->starts_ns[i] = start_of(all[i], hosts, wall_zero_ns);
        earliest_ns = fmin(earliest_ns, alignment->starts_ns[i]);
    }
    for (unsigned i = 0; i < processes->len; i++) {
        alignment->starts_ns[i] -= earliest_ns;
        alignment->end_ns = fmax(alignment->end_ns, alignment->starts_ns[i] + all[i]->duration_ns);
    }
    alignment->host_count = g_hash_table_size(hosts);
    alignment->spread_ns = spread_of(hosts);
    return alignment;
}

void alignment_free(struct alignment *alignment)
{
    g_free(alignment->starts_ns);
    g_free(alignment);
}

char *alignment_describe(const struct alignment *alignment)
{
    unsigned hosts = alignment->host_count;

    if (hosts < 2)
        return NULL;
    if (alignment->lacks_wall_clock)
        return g_strdup_printf("The %u hosts cannot be lined up, since a UCX profile has no wall "
                               "clock; each starts at 0.",
                               hosts);
    if (isnan(alignment->spread_ns))
        return g_strdup_printf(
            "The %u hosts are lined up by their wall clocks, and so only as well "
            "as NTP or PTP keeps those together.",
            hosts);
    return g_strdup_printf("The %u hosts are lined up by their wall clocks, on which they leave "
                           "MPI_Init within %.3f ms of each other.",
                           hosts, alignment->spread_ns / 1e6);
}
