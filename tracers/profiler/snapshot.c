/* Copying a trace while threads record into it. This may run in a callback: no lock, no malloc().
 */
#include "tracers/profiler/profiler.h"

#include "format/checksum.h"
#include "tracers/recorder/clock.h"
#include "tracers/recorder/system.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PAUSE_BETWEEN_SNAPSHOTS_NS CT_NS_PER_SECOND

struct output {
    int fd;
    uint64_t size;
    uint64_t size_before_last_chunk;
    uint64_t size_limit;
    uint32_t chunk_count;
    struct ct_chunk *copy; /* which holds still for its checksum */
};

static int write_at(const struct output *output, uint64_t offset, const void *bytes, size_t size)
{
    if (offset + size > output->size_limit)
        return -EFBIG;
    for (size_t done = 0; done < size;) {
        ssize_t length =
            pwrite(output->fd, (const char *)bytes + done, size - done, (off_t)(offset + done));

        if (length < 0 && errno != EINTR)
            return -errno;
        done += length < 0 ? 0 : length;
    }
    return 0;
}

/* @chunk starts a private copy of the header, which takes @header_size bytes. */
static int append_chunk(struct output *output, struct ct_chunk *chunk, size_t header_size,
                        const void *body)
{
    char *copy = (char *)output->copy;

    chunk->offset = output->size;
    chunk->size = ct_round_up(chunk->used, CT_CHUNK_ALIGNMENT);
    memcpy(copy, chunk, header_size);
    memcpy(copy + header_size, body, chunk->used - header_size);
    memset(copy + chunk->used, 0, chunk->size - chunk->used);
    output->copy->checksum = ct_chunk_checksum(output->copy);
    output->size_before_last_chunk = output->size;
    output->size += chunk->size;
    output->chunk_count++;
    return write_at(output, chunk->offset, copy, chunk->size);
}

static int copy_segment(void *output, const struct ct_segment *header, const void *body,
                        size_t size)
{
    struct ct_segment copy = *header;

    (void)size;
    return append_chunk(output, &copy.chunk, sizeof copy, body);
}

static void undo_segment(void *context)
{
    struct output *output = context;

    output->size = output->size_before_last_chunk;
    output->chunk_count--;
}

static int copy_events(const calltap_profiler *profiler, struct output *output)
{
    const struct ct_ring_copier copier = {copy_segment, undo_segment, output};
    const struct ct_thread_record *thread;
    uint64_t offset = 0;
    uint32_t buffer_id;
    int status = 0;

    while (status == 0 &&
           (thread = ct_recorder_next_buffer(&profiler->recorder, &offset, &buffer_id)))
        status =
            ct_ring_copy(profiler->recorder.store, thread, profiler->settings.log_size, &copier);
    return status;
}

static int copy_records(const struct ct_store *store, struct output *output)
{
    uint64_t offset = 0;
    int status = 0;

    for (struct ct_chunk *chunk; status == 0 && (chunk = ct_store_next_chunk(store, &offset));) {
        struct ct_chunk copy = {
            .magic = CT_CHUNK_MAGIC,
            .kind = chunk->kind,
            .buffer_id = chunk->buffer_id,
            .used = __atomic_load_n(&chunk->used, __ATOMIC_ACQUIRE),
        };

        if (copy.kind == CT_CHUNK_RECORDS && copy.used >= sizeof copy)
            status = append_chunk(output, &copy, sizeof copy, chunk + 1);
    }
    return status;
}

static int write_header(const calltap_profiler *profiler, const struct output *output)
{
    struct ct_trace_header *header = (struct ct_trace_header *)output->copy;

    *header = *ct_store_header(profiler->recorder.store);
    ct_recorder_stamp(&profiler->recorder, header);
    header->size = output->size;
    header->flags = (header->flags & CT_TRACE_RESTARTED) | CT_TRACE_COMPLETE | CT_TRACE_SNAPSHOT;
    header->snapshots = 0;
    header->skipped_snapshots = 0;
    header->chunk_count = output->chunk_count;
    header->checksum = ct_header_checksum(header);
    return write_at(output, 0, header, sizeof *header);
}

/* Records come after events, so that they describe every site that the events name. */
static int copy_trace(const calltap_profiler *profiler, int fd)
{
    struct output output = {
        .fd = fd,
        .size = sizeof(struct ct_trace_header),
        .size_limit = ct_file_size_limit(),
        .copy = ct_pages_map(CT_MAX_CHUNK_SIZE),
    };
    int status = output.copy == NULL ? -ENOMEM : copy_events(profiler, &output);

    if (status == 0)
        status = copy_records(profiler->recorder.store, &output) ?: write_header(profiler, &output);
    ct_pages_unmap(output.copy, CT_MAX_CHUNK_SIZE);
    return status == 0 && ftruncate(fd, (off_t)output.size) != 0 ? -errno : status;
}

/* In a folder of their own, or a report on the output folder would count their calls twice. */
static int create_beside(const calltap_profiler *profiler, char path[PATH_MAX])
{
    const char *trace = ct_store_path(profiler->recorder.store);
    const char *name = strrchr(trace, '/') + 1;
    char stem[PATH_MAX];

    snprintf(stem, sizeof stem, "%.*ssnapshots/%.*s", (int)(name - trace), trace,
             (int)(strlen(name) - strlen(CT_TRACE_SUFFIX)), name);
    return ct_create_trace(profiler->recorder.session, stem, O_WRONLY, path);
}

static int create_at(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);

    return fd < 0 ? -errno : fd;
}

int ct_snapshot_take(calltap_profiler *profiler, const char *path)
{
    char made_path[PATH_MAX];
    int cancel_state;

    if (profiler->recorder.store == NULL)
        return calltap_fail(-ENOENT, "this process has no trace to take a snapshot of");
    if (profiler->settings.piece_size > 0)
        return calltap_fail(-ENOTSUP,
                            "a stream in pieces has no snapshots, since each piece opens alone");
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    int fd = path != NULL ? create_at(path) : create_beside(profiler, made_path);
    int status = fd < 0 ? fd : copy_trace(profiler, fd);

    if (fd >= 0)
        close(fd);
    if (fd >= 0 && status < 0)
        ct_remove_trace(path != NULL ? 0 : profiler->recorder.session, path ?: made_path);
    if (status < 0)
        calltap_fail(status, "cannot write the snapshot %s: %s", path ?: made_path,
                     ct_error_text(-status));
    pthread_setcancelstate(cancel_state, NULL);
    return status;
}

void ct_snapshot_after_slow_call(struct ct_recorder *recorder)
{
    calltap_profiler *profiler = (calltap_profiler *)recorder;
    struct ct_trace_header *header = ct_store_header(recorder->store);
    uint64_t earliest = atomic_load(&profiler->next_snapshot_ns);

    /* UINT64_MAX keeps other threads out: while one is written, and for good after the last. */
    if (ct_clock_read_ns(CLOCK_MONOTONIC) < earliest || profiler->settings.max_snapshots == 0 ||
        !atomic_compare_exchange_strong(&profiler->next_snapshot_ns, &earliest, UINT64_MAX)) {
        __atomic_fetch_add(&header->skipped_snapshots, 1, __ATOMIC_RELAXED);
        return;
    }
    if (ct_snapshot_take(profiler, NULL) < 0)
        calltap_warn("%s; slow calls will cause no more", calltap_last_error());
    else if (++header->snapshots < profiler->settings.max_snapshots)
        atomic_store(&profiler->next_snapshot_ns,
                     ct_clock_read_ns(CLOCK_MONOTONIC) + PAUSE_BETWEEN_SNAPSHOTS_NS);
}
