/* The part of a summary on the ranks of a job. */
#include "tools/analysis/summary.h"

void summary_add_rank(struct summary *summary, const struct process *process)
{
    if (process->rank < 0)
        return;
    rank_times_add(&summary->ranks, process->rank, 0);
    if (!isnan(process->outside_mpi_ns))
        rank_times_add(&summary->outside_mpi, process->rank, process->outside_mpi_ns);
}

bool summary_imbalance(const struct summary *summary, const struct row *row,
                       struct imbalance *imbalance)
{
    if (row->by_rank == NULL || summary->ranks->len < 2)
        return false;
    *imbalance = imbalance_of(row->by_rank, summary->ranks);
    return true;
}

bool summary_outside_mpi(const struct summary *summary, struct imbalance *imbalance)
{
    if (summary->outside_mpi == NULL || summary->outside_mpi->len < 2)
        return false;
    *imbalance = imbalance_of(summary->outside_mpi, summary->outside_mpi);
    return true;
}

int summary_slowest_rank(const struct summary *summary)
{
    struct imbalance outside;

    return summary_outside_mpi(summary, &outside) &&
                   imbalance_stands_out(&outside, summary->outside_mpi->len)
               ? outside.max_rank
               : -1;
}
