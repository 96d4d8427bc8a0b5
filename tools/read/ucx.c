/* The reader of UCX's profile files: the header, the locations, the threads and their totals. */
#include "tools/read/ucx.h"

#include "tools/read/ucx_index.h"

#include <string.h>

#define CUT_SHORT "it is cut short or damaged; whole records were recovered"

enum {
    MAX_LOCATIONS = 1 << 20,
    NEWEST_VERSION = 3,
    PLAUSIBLE_VERSIONS = 16,
};

/* Both headers, in one form. */
struct contents {
    struct ucx_process process;
    uint64_t ticks_per_second;
    uint64_t locations_offset;
    uint64_t location_count;
    uint64_t threads_offset;
    uint64_t threads_end;  /* version 3 */
    uint64_t thread_count; /* version 2 */
};

bool ucx_recognises(const struct source *source)
{
    uint32_t version;

    /* There is no magic number. */
    return source_read(source, 0, &version, sizeof version) && version >= 2 &&
           version < PLAUSIBLE_VERSIONS;
}

static bool read_header_2(const struct source *source, struct contents *contents)
{
    struct ucx_header_2 header;

    if (!source_read(source, 0, &header, sizeof header))
        return false;
    *contents = (struct contents){
        .process = header.process,
        .ticks_per_second = header.ticks_per_second,
        .locations_offset = sizeof header,
        .location_count = header.location_count,
        .threads_offset = sizeof header + header.location_count * sizeof(struct ucx_location),
        .threads_end = UINT64_MAX,
        .thread_count = header.thread_count,
    };
    return true;
}

static bool read_header_3(const struct source *source, struct contents *contents)
{
    struct ucx_header_3 header;

    if (!source_read(source, 0, &header, sizeof header))
        return false;
    *contents = (struct contents){
        .process = header.process,
        .ticks_per_second = header.ticks_per_second,
        .locations_offset = header.locations.offset,
        .location_count = header.locations.size / sizeof(struct ucx_location),
        .threads_offset = header.threads.offset,
        .threads_end = header.threads.offset + header.threads.size,
        .thread_count = UINT64_MAX,
    };
    return header.locations.size % sizeof(struct ucx_location) == 0 &&
           contents->threads_end >= contents->threads_offset;
}

static void describe_request(struct site *site)
{
    site->arg_count = site->kind == CALLTAP_KIND_REQUEST_END ? 1 : 2;
    site->args = g_new(struct site_arg, site->arg_count);
    for (unsigned i = 0; i < site->arg_count; i++)
        site->args[i] = (struct site_arg){g_strdup(i == 0 ? "id" : "value"), g_strdup("uint64_t"),
                                          CALLTAP_TYPE_UNSIGNED, sizeof(uint64_t), NULL};
}

static GRefString *text_in(const char *field, size_t size)
{
    return g_ref_string_new_len(field, (gssize)strnlen(field, size));
}

static void add_location(struct ucx *ucx, const struct ucx_location *stored)
{
    static const enum calltap_kind kinds[UCX_KINDS] = {
        CALLTAP_KIND_MARK,          CALLTAP_KIND_SCOPE,        CALLTAP_KIND_SCOPE,
        CALLTAP_KIND_REQUEST_BEGIN, CALLTAP_KIND_REQUEST_STEP, CALLTAP_KIND_REQUEST_END,
    };
    struct site *site = trace_add_site(&ucx->trace);
    struct location location = {.kind = stored->kind, .site = site};

    site->kind = kinds[stored->kind];
    site->line = MAX(stored->line, 0);
    site->domain = g_ref_string_new("ucx");
    site->file = text_in(stored->file, sizeof stored->file);
    site->function = text_in(stored->function, sizeof stored->function);
    if (stored->name[0] != '\0')
        site->name = text_in(stored->name, sizeof stored->name);
    else
        site->name = g_ref_string_new(stored->kind == UCX_REQUEST_FREE ? "free" : "(unnamed)");
    if (site_is_request(site))
        describe_request(site);
    g_array_append_val(ucx->locations, location);
}

static bool read_locations(struct ucx *ucx, const struct contents *contents)
{
    struct ucx_location stored;

    for (uint64_t i = 0; i < contents->location_count; i++) {
        if (i == MAX_LOCATIONS ||
            !source_read(&ucx->source, contents->locations_offset + i * sizeof stored, &stored,
                         sizeof stored) ||
            stored.kind >= UCX_KINDS)
            return false;
        add_location(ucx, &stored);
    }
    return true;
}

/* For the caller to free; NULL if they are not all there. */
static struct ucx_totals *load_totals(const struct ucx *ucx, const struct section *section)
{
    size_t size = ucx->locations->len * sizeof(struct ucx_totals);
    g_autofree struct ucx_totals *totals = g_malloc(size + 1);

    return source_read(&ucx->source, section->totals_offset, totals, size)
               ? g_steal_pointer(&totals)
               : NULL;
}

/* Nothing says that a ring has wrapped, but the totals count what it should hold. */
static uint64_t count_overwritten(const struct ucx *ucx, const struct section *section,
                                  uint64_t records)
{
    g_autofree struct ucx_totals *totals = load_totals(ucx, section);
    uint64_t hits = 0;

    for (unsigned i = 0; totals != NULL && i < ucx->locations->len; i++)
        hits += totals[i].hits;
    return ucx->mode & UCX_MODE_LOG && hits > records ? hits - records : 0;
}

/* Return where the next section starts, or 0 if this one is not whole. */
static uint64_t read_section(struct ucx *ucx, uint64_t offset, uint64_t end, GArray *headers)
{
    struct ucx_thread header;
    struct section section = {.totals_offset = offset + sizeof header};

    section.records_offset =
        section.totals_offset + ucx->locations->len * sizeof(struct ucx_totals);
    if (!source_read(&ucx->source, offset, &header, sizeof header) || section.records_offset > end)
        return 0;
    section.record_count =
        MIN(header.record_count, (end - section.records_offset) / sizeof(struct ucx_record));
    section.lost = count_overwritten(ucx, &section, header.record_count);
    section.lone_ends = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(ucx->sections, section);
    g_array_append_val(headers, header);
    ucx->first_ticks = MIN(ucx->first_ticks, header.start_ticks);
    if (section.record_count < header.record_count)
        return 0;
    return section.records_offset + section.record_count * sizeof(struct ucx_record);
}

static void add_thread(struct ucx *ucx, const struct ucx_thread *header,
                       const struct section *section)
{
    struct thread *thread = trace_add_thread(&ucx->trace);
    struct process *process = &ucx->trace.process;
    struct ucx_record first;

    thread->tid = header->tid;
    thread->name = g_strdup(header->tid == process->pid ? "main" : "");
    thread->start_ns = ucx_time_ns(ucx, header->start_ticks);
    thread->end_ns = fmax(ucx_time_ns(ucx, header->end_ticks), thread->start_ns);
    thread->lifetime_ns = thread->end_ns - thread->start_ns;
    thread->lacks_last_events = section->record_count < header->record_count;
    thread->event_bound = 2 * section->record_count + 1;
    if (section->record_count > 0 &&
        source_read(&ucx->source, section->records_offset, &first, sizeof first))
        thread->first_event_ns = ucx_time_ns(ucx, first.ticks);
    process->duration_ns = fmax(process->duration_ns, thread->end_ns);
    ucx->trace.losses.overwritten_events += section->lost;
}

static void read_threads(struct ucx *ucx, const struct contents *contents)
{
    g_autoptr(GArray) headers = g_array_new(FALSE, FALSE, sizeof(struct ucx_thread));
    uint64_t end = MIN(contents->threads_end, ucx->source.size);

    ucx->first_ticks = UINT64_MAX;
    for (uint64_t at = contents->threads_offset;
         at < contents->threads_end && headers->len < contents->thread_count;) {
        at = read_section(ucx, at, end, headers);
        if (at == 0) {
            trace_warn(&ucx->trace, CUT_SHORT);
            break;
        }
    }
    for (unsigned i = 0; i < headers->len; i++)
        add_thread(ucx, &g_array_index(headers, struct ucx_thread, i),
                   &g_array_index(ucx->sections, struct section, i));
}

static GArray *read_totals(struct trace *trace, const struct thread *thread)
{
    struct ucx *ucx = (struct ucx *)trace;
    g_autofree struct ucx_totals *stored =
        load_totals(ucx, &g_array_index(ucx->sections, struct section, thread->number - 1));
    GArray *all = totals_array_new();

    for (unsigned i = 0; stored != NULL && i < ucx->locations->len; i++) {
        const struct location *location = &g_array_index(ucx->locations, struct location, i);
        struct totals totals = {
            .site = location->site,
            .count = stored[i].hits,
            .total_ns = location->kind == UCX_SCOPE_END ? (double)stored[i].ticks * ucx->ns_per_tick
                                                        : UNKNOWN_NS,
            .self_ns = UNKNOWN_NS,
            .min_ns = UNKNOWN_NS,
            .max_ns = UNKNOWN_NS,
        };

        if (totals.count > 0 && location->kind != UCX_SCOPE_BEGIN)
            g_array_append_val(all, totals);
    }
    return all;
}

static void close_ucx(struct trace *trace)
{
    struct ucx *ucx = (struct ucx *)trace;

    for (unsigned i = 0; i < ucx->sections->len; i++)
        g_array_unref(g_array_index(ucx->sections, struct section, i).lone_ends);
    g_array_unref(ucx->sections);
    g_array_unref(ucx->locations);
    source_close(&ucx->source);
    g_free(ucx);
}

static const struct trace_format ucx_format = {
    .read_totals = read_totals,
    .open_events = ucx_open_events,
    .next_event = ucx_next_event,
    .close_events = g_free,
    .close = close_ucx,
};

static bool read_contents(struct ucx *ucx, struct contents *contents, GError **error)
{
    const char *path = ucx->trace.process.path;
    uint32_t version = 0;

    source_read(&ucx->source, 0, &version, sizeof version);
    if (version > NEWEST_VERSION)
        g_set_error(error, TRACE_ERROR, 0,
                    "%s may be a UCX profile of version %u; calltap reads 2 and 3", path, version);
    else if (!(version == 2 ? read_header_2 : read_header_3)(&ucx->source, contents) ||
             contents->ticks_per_second == 0 ||
             contents->process.mode > (UCX_MODE_ACCUM | UCX_MODE_LOG))
        g_set_error(error, TRACE_ERROR, 0,
                    "%s starts like a UCX profile, but its header is cut short or damaged", path);
    else if (!read_locations(ucx, contents))
        g_set_error(error, TRACE_ERROR, 0,
                    "the locations of the UCX profile %s are cut short or damaged", path);
    else
        return true;
    return false;
}

static void read_process(struct ucx *ucx, const struct ucx_process *stored)
{
    struct process *process = &ucx->trace.process;
    g_autofree char *first_word = NULL;

    process->pid = stored->pid;
    process->host = g_strndup(stored->host, sizeof stored->host);
    process->command = g_strchomp(join_arguments(stored->command, sizeof stored->command));
    first_word = g_strndup(process->command, strcspn(process->command, " "));
    process->program = g_path_get_basename(first_word);
    process->selected_sites = ucx->locations->len;
}

struct trace *ucx_open(struct source *source, const char *path, GError **error)
{
    struct ucx *ucx = g_new0(struct ucx, 1);
    struct trace *trace = &ucx->trace;
    struct contents contents;

    trace_init(trace, &ucx_format, path);
    ucx->source = *source;
    ucx->locations = g_array_new(FALSE, FALSE, sizeof(struct location));
    ucx->sections = g_array_new(FALSE, FALSE, sizeof(struct section));
    if (!read_contents(ucx, &contents, error)) {
        trace_close(trace);
        return NULL;
    }
    ucx->mode = contents.process.mode;
    ucx->ns_per_tick = 1e9 / (double)contents.ticks_per_second;
    read_process(ucx, &contents.process);
    read_threads(ucx, &contents);
    trace->process.clock_start = trace->threads->len > 0 ? ucx->first_ticks : 0;
    trace->process.clock_unit_ns = trace->threads->len > 0 ? ucx->ns_per_tick : 0;
    trace->has_events = ucx->mode & UCX_MODE_LOG;
    trace->has_totals = ucx->mode & UCX_MODE_ACCUM;
    trace->has_bare_totals = true;
    return trace;
}
