/* What the commands that read traces share. */
#include "tools/cli/reading.h"

#include "tools/trace/open.h"

unsigned read_each(char **paths, void (*use)(struct trace *trace, void *data), void *data,
                   int *status)
{
    GError *error = NULL;
    g_autoptr(GPtrArray) files = trace_find(paths, &error);
    unsigned count = 0;

    if (files == NULL)
        *status = cli_fail(error);
    for (unsigned i = 0; files != NULL && i < files->len; i++) {
        struct trace *trace = trace_open(files->pdata[i], &error);

        if (trace == NULL) {
            *status = cli_fail(g_steal_pointer(&error));
            continue;
        }
        use(trace, data);
        for (unsigned j = 0; j < trace->warnings->len; j++)
            cli_say(STATUS_OK, "%s: %s", trace->process.path, (char *)trace->warnings->pdata[j]);
        trace_close(trace);
        count++;
    }
    return count;
}
