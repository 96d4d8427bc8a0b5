/* The header of one of calltap's own traces, in any version. */
#include "tools/read/native_index.h"

#include "format/checksum.h"

#include <string.h>

static const char *intern(const char *field, size_t size)
{
    g_autofree char *text = g_strndup(field, size);

    return g_intern_string(text);
}

static void read_recording(const struct ct_trace_header *header, struct process *process)
{
    struct notice *notice = process->notices;

    process->recording.modes = header->modes;
    if (header->version == 1)
        return;
    process->recording = (struct recording){
        .modes = header->modes,
        .filter = intern(header->filter, sizeof header->filter),
        .stacks = intern(header->stacks, sizeof header->stacks),
        .wrappers = intern(header->wrappers, sizeof header->wrappers),
        .clock = header->clock == CT_CLOCK_COUNTER ? "counter" : "monotonic",
        .matched_terms = header->matched_terms,
        .times_some = header->time_every > 1,
    };
    for (const struct ct_notice *at = header->notices; at < header->notices + CT_MAX_NOTICES;
         at++) {
        if (*at->text != '\0')
            *notice++ = (struct notice){intern(at->text, sizeof at->text), at->count};
    }
    process->dropped_notices = header->dropped_notices;
    process->backward_steps = header->backward_steps;
    process->is_restarted = header->flags & CT_TRACE_RESTARTED;
    process->last_act = header->ending;
    process->exit_status = header->exit_status;
    memcpy(process->killed, header->killed, sizeof header->killed);
    if (header->end_cpu_ns > header->start_cpu_ns)
        process->cpu_ns = (double)(header->end_cpu_ns - header->start_cpu_ns);
    process->piece = header->piece;
    process->is_continued = header->flags & CT_TRACE_CONTINUED;
}

static void read_losses(const struct ct_trace_header *header, struct losses *losses)
{
    uint64_t explained = header->too_deep_calls + header->foreign_calls;

    *losses = (struct losses){
        .unrecorded_events = header->unrecorded_events,
        .lost_calls = header->lost_calls,
        .too_deep_calls = header->too_deep_calls,
        .foreign_calls = header->foreign_calls,
        .memoryless_calls =
            header->version == 1 ? 0 : header->lost_calls - MIN(explained, header->lost_calls),
        .suppressed_calls = header->suppressed_calls,

        /* The registry counts a call that was left only once it needs the call's pin. */
        .abandoned_calls =
            MAX(header->abandoned_calls, (uint64_t)MAX((int64_t)header->left_calls, 0)),
        .lost_sites = header->lost_sites,
        .unplaced_calls = header->unplaced_calls,
        .unevaluated_calls = header->unevaluated_calls,
        .unbinned_calls = header->unbinned_calls,
    };
    memcpy(losses->refusals, header->refusals, sizeof header->refusals);
}

static enum ending ending_of(const struct native *native)
{
    uint32_t flags = native->header.flags;

    if (flags & CT_TRACE_COMPLETE)
        return flags & CT_TRACE_SNAPSHOT ? ENDING_SNAPSHOT : ENDING_COMPLETE;
    if (flags & CT_TRACE_UNLOCKED ? source_is_mapped(&native->source, native->trace.process.path)
                                  : source_is_locked(&native->source))
        return ENDING_RUNNING;
    return ENDING_DIED;
}

static void read_process(struct native *native)
{
    const struct ct_trace_header *header = &native->header;
    struct process *process = &native->trace.process;

    process->pid = header->pid;
    process->parent_pid = header->parent_pid;
    process->rank = MAX(header->rank, -1);
    process->host = g_strndup(header->host, sizeof header->host);
    process->program = g_strndup(header->program, sizeof header->program);
    process->command = join_arguments(header->command, sizeof header->command);
    process->selected_sites = header->selected_sites;
    process->snapshots = header->snapshots;
    process->skipped_snapshots = header->skipped_snapshots;
    process->clock_start = header->start.monotonic_ns;
    process->clock_unit_ns = 1;
    process->wall_start_ns = header->start.realtime_ns;
    native->trace.has_totals = header->modes & CT_MODE_ACCUM;
    native->trace.has_events = header->modes & (CT_MODE_LOG | CT_MODE_STREAM);
    native->trace.has_measured_costs = header->pace != 0;
    native->trace.has_tree = header->modes & CT_MODE_TREE;
    process->ending = ending_of(native);
    read_recording(header, process);
    read_losses(header, &native->trace.losses);
}

static void read_sampling(struct native *native)
{
    const struct ct_sampling *sampling = &native->header.sampling;
    bool is_complete = native->trace.process.ending == ENDING_COMPLETE;

    native->trace.sampling = (struct sampling){
        .rate = sampling->rate,
        .is_wall = sampling->clock != CT_SAMPLE_CPU,
        .follows_waits = sampling->clock == CT_SAMPLE_WAITS,
        .page_faults = is_complete ? (double)native->header.page_faults : NAN,
        .cpu_ns = is_complete ? (double)sampling->cpu_ns : UNKNOWN_NS,
        .overhead = {.count = sampling->overhead_samples, .ns = (double)sampling->overhead_ns},
        .lost = {.count = sampling->lost_samples, .ns = (double)sampling->lost_ns},
        .missed_threads = sampling->missed_threads,
    };
    memcpy(native->trace.sampling.event_periods, native->header.event_periods,
           sizeof native->header.event_periods);
}

static size_t header_size_of(uint32_t version)
{
    return version == 1 ? CT_VERSION_1_HEADER_SIZE : sizeof(struct ct_trace_header);
}

/* What a version lacks stays zero. */
static bool load(const struct source *source, struct ct_trace_header *header)
{
    return source_read(source, 0, header, CT_VERSION_1_HEADER_SIZE) &&
           (header->version != CT_TRACE_VERSION || source_read(source, 0, header, sizeof *header));
}

static bool is_intact(const struct ct_trace_header *header)
{
    return header->version != 0 && header->header_size == header_size_of(header->version) &&
           header->size >= header->header_size &&
           (header->checksum == 0 || header->checksum == ct_header_checksum(header));
}

bool native_read_header(struct native *native, GError **error)
{
    struct ct_trace_header *header = &native->header;
    const char *path = native->trace.process.path;

    /* Twice, since the first read may have met the process as it finished the trace. */
    if (!load(&native->source, header) || (!is_intact(header) && !load(&native->source, header))) {
        g_set_error(error, TRACE_ERROR, 0, "%s is cut short within its header", path);
        return false;
    }
    if (header->version > CT_TRACE_VERSION) {
        g_set_error(
            error, TRACE_ERROR, 0,
            "%s has format version %u, and this calltap reads up to %d; use a newer calltap", path,
            header->version, CT_TRACE_VERSION);
        return false;
    }
    if (!is_intact(header)) {
        g_set_error(error, TRACE_ERROR, 0, "the header of %s is damaged", path);
        return false;
    }
    read_process(native);
    read_sampling(native);
    return true;
}
