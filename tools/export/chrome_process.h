/* What the parts of the Chrome export share while they write one process. */
#ifndef EXPORT_CHROME_PROCESS_H
#define EXPORT_CHROME_PROCESS_H

#include "tools/analysis/naming.h"
#include "tools/analysis/requests.h"
#include "tools/export/chrome_event.h"
#include "tools/render/listing.h"

struct track {
    char place[sizeof "\"pid\":4294967295,\"tid\":4294967295"];
    uint32_t last_tid; /* in the timeline, of the last of the threads that shared these events */
    double known_from_ns;
    GHashTable *open_args; /* of open calls, by the index of their begin; or NULL */
};

struct chrome_process {
    struct event_writer *writer;
    struct listing listing;
    struct naming *naming;
    double start_ns;
    uint32_t pid;
    GHashTable *tids;     /* that have a track */
    uint64_t overlaps;    /* calls so far that were out of stack order */
    char **names;         /* by site number */
    struct track *tracks; /* by thread number */
    GString *args;        /* of the event that is being written */
};

static inline int64_t chrome_time(const struct chrome_process *process, double ns)
{
    const double latest_ns = 1e18;

    return (int64_t)(MIN(process->start_ns + ns, latest_ns) + 0.5);
}

/* Something that may overlap others, so that it needs a row of its own. Requests have odd ids. */
void chrome_write_span(struct chrome_process *process, const struct site *site, uint64_t id,
                       const char *places[2], const double ns[2]);

/* @request is the one that the step belongs to, or NULL. */
void chrome_write_point(struct chrome_process *process, const struct step *step,
                        const struct request *request);

void chrome_write_unfinished_request(const struct request *request, void *process);

/* @track is "pid":...,"tid":... */
void chrome_write_samples(struct chrome_process *process, const struct timed_samples *timed,
                          const char *track);

#endif
