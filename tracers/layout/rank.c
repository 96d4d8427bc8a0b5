/* The rank of this process in a job, from what launchers put into its environment. */
#include "tracers/layout/rank.h"

#include <stdint.h>
#include <stdlib.h>

int ct_process_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                            "MV2_COMM_WORLD_RANK", "SLURM_PROCID"};

    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *text = secure_getenv(variables[i]);
        char *end;
        long rank = text == NULL ? -1 : strtol(text, &end, 10);

        if (rank >= 0 && rank <= INT32_MAX && end != text)
            return (int)rank;
    }
    return -1;
}
