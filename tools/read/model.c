/* Making, copying and freeing the parts of the model. */
#include "tools/read/model.h"

#include "format/samples.h"

#include "base/kind.h"

void site_free(void *data)
{
    struct site *site = data;

    for (unsigned i = 0; site->args != NULL && i < site->arg_count + site->has_result; i++) {
        g_free(site->args[i].name);
        g_free(site->args[i].type_name);
        g_free(site->args[i].enumerators);
    }
    g_free(site->args);
    g_clear_pointer(&site->domain, g_ref_string_release);
    g_clear_pointer(&site->name, g_ref_string_release);
    g_clear_pointer(&site->file, g_ref_string_release);
    g_clear_pointer(&site->function, g_ref_string_release);
    g_free(site);
}

/* Without the arguments, which only mean something beside their trace's events. */
struct site *site_copy(const struct site *site)
{
    struct site *copy = g_new0(struct site, 1);

    copy->kind = site->kind;
    copy->line = site->line;
    copy->inside_ns = site->inside_ns;
    copy->outside_ns = site->outside_ns;
    copy->domain = g_ref_string_acquire(site->domain);
    copy->name = g_ref_string_acquire(site->name);
    copy->file = g_ref_string_acquire(site->file);
    copy->function = g_ref_string_acquire(site->function);
    return copy;
}

bool site_has_duration(const struct site *site)
{
    return ct_kind_has_duration(site->kind);
}

bool site_is_request(const struct site *site)
{
    return site->kind >= CALLTAP_KIND_REQUEST_BEGIN && site->kind <= CALLTAP_KIND_REQUEST_END;
}

/* It leaves the words that follow them. */
static unsigned take_values(const struct event *event, struct ct_value *values,
                            struct ct_words *words)
{
    const struct site *site = event->site;
    bool is_end = event->kind == EVENT_END;
    unsigned first = is_end ? site->arg_count : 0;
    unsigned most = is_end ? site->has_result : MIN(site->arg_count, CT_MAX_VALUES);
    unsigned count = 0;

    *words = event->has_values ? event->values : (struct ct_words){0};
    while (event->has_values && count < most &&
           ct_value_next(words, site->args[first + count].type, site->args[first + count].size,
                         &values[count]))
        count++;
    if (count < most)
        words->at = words->end;
    return count;
}

unsigned event_get_values(const struct event *event, struct ct_value values[CT_MAX_VALUES])
{
    unsigned first = event->kind == EVENT_END ? event->site->arg_count : 0;
    struct ct_words words;
    unsigned count = take_values(event, values, &words);

    for (struct ct_description description; ct_description_next(&words, &description);) {
        if (description.index - first < count) {
            values[description.index - first].description = description.text;
            values[description.index - first].description_length = description.length;
        }
    }
    return count;
}

unsigned event_get_outputs(const struct event *end, struct ct_description outputs[CT_MAX_VALUES])
{
    struct ct_value values[CT_MAX_VALUES];
    struct ct_words words;
    unsigned count = 0;

    take_values(end, values, &words);
    while (end->kind == EVENT_END && count < CT_MAX_VALUES &&
           ct_description_next(&words, &outputs[count]))
        count += outputs[count].index < end->site->arg_count;
    return count;
}

const char *site_kind_name(const struct site *site)
{
    static const char *const names[] = {
        [CALLTAP_KIND_FUNCTION] = "function",
        [CALLTAP_KIND_SCOPE] = "scope",
        [CALLTAP_KIND_MARK] = "mark",
        [CALLTAP_KIND_COUNTER] = "counter",
        [CALLTAP_KIND_REQUEST_BEGIN] = "request_begin",
        [CALLTAP_KIND_REQUEST_STEP] = "request_step",
        [CALLTAP_KIND_REQUEST_END] = "request_end",
        [CALLTAP_KIND_LOG] = "log",
        [CALLTAP_KIND_LOG_AT] = "log",
        [CALLTAP_KIND_NORETURN] = "noreturn",
    };

    return site->kind < G_N_ELEMENTS(names) && names[site->kind] ? names[site->kind] : "unknown";
}

static void thread_free(void *data)
{
    struct thread *thread = data;

    g_free(thread->name);
    g_free(thread);
}

static void process_clear(struct process *process)
{
    g_free(process->path);
    g_free(process->host);
    g_free(process->program);
    g_free(process->command);
}

bool process_is_complete(const struct process *process)
{
    return process->ending == ENDING_COMPLETE || process->ending == ENDING_SNAPSHOT;
}

bool process_continues(const struct process *process, const struct process *before)
{
    return before->is_continued && process->piece == before->piece + 1 &&
           process->pid == before->pid && strcmp(process->host, before->host) == 0;
}

struct process *process_copy(const struct process *process)
{
    struct process *copy = g_memdup2(process, sizeof *process);

    copy->path = g_strdup(process->path);
    copy->host = g_strdup(process->host);
    copy->program = g_strdup(process->program);
    copy->command = g_strdup(process->command);
    return copy;
}

void process_free(void *process)
{
    process_clear(process);
    g_free(process);
}

void trace_init(struct trace *trace, const struct trace_format *format, const char *path)
{
    trace->format = format;
    trace->process.path = g_strdup(path);
    trace->process.rank = -1;
    trace->process.cpu_ns = UNKNOWN_NS;
    trace->process.outside_mpi_ns = trace->process.mpi_ready_ns = UNKNOWN_NS;
    trace->sites = g_ptr_array_new_with_free_func(site_free);
    trace->threads = g_ptr_array_new_with_free_func(thread_free);
    trace->metrics = g_ptr_array_new();
    trace->warnings = g_ptr_array_new_with_free_func(g_free);
}

struct site *trace_add_site(struct trace *trace)
{
    struct site *site = g_new0(struct site, 1);

    site->number = trace->sites->len;
    g_ptr_array_add(trace->sites, site);
    return site;
}

struct thread *trace_add_thread(struct trace *trace)
{
    struct thread *thread = g_new0(struct thread, 1);

    g_ptr_array_add(trace->threads, thread);
    thread->number = trace->threads->len;
    thread->thread_count = 1;
    return thread;
}

void trace_note(struct trace *trace, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(trace->warnings, text, g_str_equal, NULL))
        g_ptr_array_add(trace->warnings, g_strdup(text));
}

void trace_warn(struct trace *trace, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *warning = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    trace->process.ending = ENDING_DAMAGED;
    trace_note(trace, warning);
}

char *join_arguments(const char *command, size_t size)
{
    while (size > 0 && command[size - 1] == '\0')
        size--;

    GString *joined = g_string_sized_new(size);

    for (size_t i = 0; i < size; i++)
        g_string_append_c(joined, command[i] == '\0' ? ' ' : command[i]);
    return g_string_free(joined, FALSE);
}

static void add_refusal(struct losses *sum, const struct ct_refusal *part)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sum->refusals); i++) {
        struct ct_refusal *refusal = &sum->refusals[i];

        if (refusal->cause == 0 || refusal->cause == part->cause) {
            *refusal = (struct ct_refusal){part->cause, refusal->events + part->events};
            return;
        }
    }
}

void losses_add(struct losses *sum, const struct losses *part)
{
    sum->overwritten_events += part->overwritten_events;
    sum->unrecorded_events += part->unrecorded_events;
    for (size_t i = 0; i < G_N_ELEMENTS(part->refusals) && part->refusals[i].cause != 0; i++)
        add_refusal(sum, &part->refusals[i]);
    sum->lost_calls += part->lost_calls;
    sum->too_deep_calls += part->too_deep_calls;
    sum->foreign_calls += part->foreign_calls;
    sum->memoryless_calls += part->memoryless_calls;
    sum->unevaluated_calls += part->unevaluated_calls;
    sum->unbinned_calls += part->unbinned_calls;
    sum->suppressed_calls += part->suppressed_calls;
    sum->abandoned_calls += part->abandoned_calls;
    sum->lost_sites += part->lost_sites;
    sum->unplaced_calls += part->unplaced_calls;
    sum->has_uncounted |= part->has_uncounted;
}

uint64_t losses_events(const struct losses *losses)
{
    return losses->overwritten_events + losses->unrecorded_events + losses->lost_calls;
}

bool losses_break_events(const struct losses *losses)
{
    return losses->overwritten_events + losses->unrecorded_events > 0 || losses->has_uncounted;
}

const char *const measure_names[] = {"calls", "samples", "heap", "locks", NULL};

void cost_add(struct cost *sum, const struct cost *part)
{
    sum->count += part->count;
    sum->ns += part->ns;
    sum->waiting_ns += part->waiting_ns;
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++)
        sum->events[event] += part->events[event];
}

bool cost_exists(const struct cost *cost)
{
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++) {
        if (cost->events[event] > 0)
            return true;
    }
    return cost->count > 0 || cost->waiting_ns > 0;
}

#define EVENT_METRIC(name) {name, "", CALLTAP_COMBINE_SUM},

const struct metric event_metrics[CT_SAMPLE_EVENTS] = {CT_FOR_EACH_SAMPLE_EVENT(EVENT_METRIC)};

int event_find(const char *name)
{
    for (int event = 0; name != NULL && event < CT_SAMPLE_EVENTS; event++) {
        if (g_ascii_strcasecmp(name, event_metrics[event].name) == 0)
            return event;
    }
    return -1;
}

int sampling_first_event(const struct sampling *sampling)
{
    for (int event = 0; event < CT_SAMPLE_EVENTS; event++) {
        if (sampling->event_periods[event] != 0)
            return event;
    }
    return -1;
}

double timed_samples_start_ns(const struct timed_samples *timed)
{
    return timed->complete_from_ns;
}

char *build_id_text(const uint8_t *bytes, size_t size)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return g_string_free(text, FALSE);
}

void module_free(void *data)
{
    struct module *module = data;

    g_free(module->path);
    g_free(module->build_id);
    g_free(module);
}

GArray *contexts_new(void)
{
    return g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct context)), 1);
}

void trace_close(struct trace *trace)
{
    process_clear(&trace->process);
    g_ptr_array_unref(trace->sites);
    g_ptr_array_unref(trace->threads);
    g_ptr_array_unref(trace->metrics);
    g_ptr_array_unref(trace->warnings);
    trace->format->close(trace);
}
