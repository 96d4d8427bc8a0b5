/* How time is spread over the ranks of a job. */
#include "tools/analysis/ranks.h"

#include "tools/analysis/totals.h"

#include <string.h>

#define NOTABLE_RATIO 1.1

struct rank_time {
    int rank;
    double ns;
};

static struct rank_time *time_at(const rank_times *times, unsigned index)
{
    return &g_array_index(times, struct rank_time, index);
}

void rank_times_add(rank_times **times, int rank, double ns)
{
    if (*times == NULL)
        *times = g_array_new(FALSE, FALSE, sizeof(struct rank_time));
    if ((*times)->len > 0 && time_at(*times, (*times)->len - 1)->rank == rank)
        time_at(*times, (*times)->len - 1)->ns += ns;
    else
        g_array_append_vals(*times, &(struct rank_time){rank, ns}, 1);
}

static int compare_ranks(const void *left, const void *right)
{
    return ((const struct rank_time *)left)->rank - ((const struct rank_time *)right)->rank;
}

void rank_times_finish(rank_times *times)
{
    unsigned last = 0;

    if (times == NULL)
        return;
    g_array_sort(times, compare_ranks);
    for (unsigned i = 1; i < times->len; i++) {
        if (time_at(times, i)->rank == time_at(times, last)->rank)
            time_at(times, last)->ns += time_at(times, i)->ns;
        else
            *time_at(times, ++last) = *time_at(times, i);
    }
    g_array_set_size(times, last + 1);
}

struct imbalance imbalance_of(const rank_times *times, const rank_times *all)
{
    struct imbalance imbalance = {.min_ns = INFINITY, .max_ns = -INFINITY};
    unsigned next = 0;

    for (unsigned i = 0; i < all->len; i++) {
        int rank = time_at(all, i)->rank;
        bool is_there = times != NULL && next < times->len && time_at(times, next)->rank == rank;
        double ns = is_there ? time_at(times, next++)->ns : 0;

        imbalance.mean_ns += ns / all->len;
        if (ns < imbalance.min_ns) {
            imbalance.min_ns = ns;
            imbalance.min_rank = rank;
        }
        if (ns > imbalance.max_ns) {
            imbalance.max_ns = ns;
            imbalance.max_rank = rank;
        }
    }
    return imbalance;
}

bool imbalance_stands_out(const struct imbalance *imbalance, unsigned rank_count)
{
    double others_ns = imbalance->mean_ns * rank_count - imbalance->max_ns;

    return imbalance->max_ns * (rank_count - 1) > NOTABLE_RATIO * others_ns;
}

static bool is_called(const struct totals *totals, const char *name)
{
    return totals->count > 0 && strcmp(totals->site->name, name) == 0;
}

/* The time in MPI's calls but the first and the last, or unknown if the thread made none. */
static double find_in_thread(struct process *process, const GArray *all, double *finalize_ns)
{
    double ns = UNKNOWN_NS;

    for (unsigned i = 0; i < all->len; i++) {
        const struct totals *totals = &g_array_index(all, struct totals, i);

        if (is_called(totals, "MPI_Init") || is_called(totals, "MPI_Init_thread"))
            process->mpi_ready_ns = totals->last_end_ns;
        else if (is_called(totals, "MPI_Finalize"))
            *finalize_ns = totals->last_end_ns - totals->total_ns;
        else if (g_str_has_prefix(totals->site->name, "MPI_") && site_has_duration(totals->site))
            ns = fmax(ns, 0) + totals->total_ns;
    }
    return ns;
}

/* MPI's time is that of the thread with the most, since threads wait side by side. */
void trace_find_mpi(struct trace *trace)
{
    struct process *process = &trace->process;
    double finalize_ns = process->duration_ns;
    double inside_ns = UNKNOWN_NS;

    for (unsigned i = 0; process->rank >= 0 && !trace->is_narrowed && i < trace->threads->len;
         i++) {
        g_autoptr(GArray) all = totals_of_thread(trace, trace->threads->pdata[i]);

        inside_ns = fmax(inside_ns, find_in_thread(process, all, &finalize_ns));
    }
    if (!isnan(inside_ns) || !isnan(process->mpi_ready_ns))
        process->outside_mpi_ns =
            fdim(finalize_ns - fmax(process->mpi_ready_ns, 0), fmax(inside_ns, 0));
}
