/*
 * The listing for programs, as JSON or CSV: one record for each call or other event. A call's
 * record is written when it ends, so its arguments wait here until then.
 */
#include "tools/analysis/timeline.h"
#include "tools/render/csv.h"
#include "tools/render/describe.h"
#include "tools/render/fields.h"
#include "tools/render/json.h"
#include "tools/render/listing.h"
#include "tools/render/text.h"

#include <string.h>

enum {
    MOST_WAITING = 131072, /* of one thread; more were never going to end */
};

struct strand {
    GHashTable *waiting; /* arguments, by the index of their begin; or NULL */
    uint32_t tid;
};

struct writer {
    const struct listing *listing;
    struct record_stream *out; /* NULL while records are only counted */
    struct strand *strands;    /* by thread number */
    uint64_t seen;
    uint64_t skipped;
};

static const char *const columns[] = {"pid",     "tid",     "time_ns", "duration_ns", "domain",
                                      "name",    "kind",    "args",    "result",      "errno",
                                      "outputs", "outcome", "message", "metrics"};

static json_t *value_of(const char *text, bool is_json)
{
    if (text == NULL)
        return json_null();
    return (is_json ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL) ?: json_text(text);
}

static void set_in(json_t *object, const char *name, json_t *value)
{
    g_autofree char *valid = text_valid(name);

    json_object_set_new(object, valid, value);
}

static void add_argument(const char *name, const char *text, bool is_json, void *arguments)
{
    set_in(arguments, name, value_of(text, is_json));
}

static json_t *arguments_of(const struct step *step)
{
    json_t *arguments = json_object();

    fields_visit(step, add_argument, arguments);
    return arguments;
}

static void add_ending(const char *name, const char *text, bool is_json, void *record)
{
    if (*name == '*' && json_object_get(record, "outputs") == NULL)
        json_object_set_new(record, "outputs", json_object());
    if (*name == '*')
        set_in(json_object_get(record, "outputs"), name + 1, value_of(text, is_json));
    else if (strcmp(name, "return") == 0)
        json_object_set_new(record, "result", value_of(text, is_json));
    else if (strcmp(name, "errno") == 0)
        json_object_set_new(record, name, json_string(text));
    else
        json_object_set_new(record, "outcome", json_string(name));
}

static void add_details(json_t *record, const struct step *step, json_t *arguments)
{
    const struct event *event = &step->event;

    if (event->kind == EVENT_POINT && event->has_values)
        json_object_set_new(record, "args", arguments_of(step));
    else if (arguments != NULL)
        json_object_set(record, "args", arguments);
    if (event->kind == EVENT_END)
        fields_visit(step, add_ending, record);
    else if (event->kind != EVENT_POINT)
        json_object_set_new(record, "outcome",
                            json_string(event->kind == EVENT_LEFT ? "left" : "unfinished"));
    if (event->site->kind == CALLTAP_KIND_LOG || event->site->kind == CALLTAP_KIND_LOG_AT) {
        g_autoptr(GString) message = g_string_new(NULL);

        describe_point(message, event, 0);
        json_object_set_new(record, "message", json_text(message->str));
    }
    if (values_count(step->metrics) > 0)
        json_object_set_new(record, "metrics", json_metric_values(step->metrics));
}

static void print_csv(const json_t *record, FILE *stream)
{
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        const json_t *value = json_object_get(record, columns[i]);

        fputs(i > 0 ? "," : "", stream);
        if (json_is_string(value)) {
            csv_print_text(stream, json_string_value(value));
        } else if (json_is_object(value)) {
            g_autofree char *text = json_dumps(value, JSON_OUR_PRECISION | JSON_ENSURE_ASCII);

            csv_print_json(stream, text);
        } else if (value != NULL && !json_is_null(value)) {
            json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_OUR_PRECISION);
        }
    }
    fputc('\n', stream);
}

static void write_record(struct writer *writer, const struct step *step, json_t *arguments)
{
    const struct event *event = &step->event;
    bool is_point = event->kind == EVENT_POINT;
    double begin_ns = is_point ? event->time_ns : step->begin_ns;
    double duration_ns = event->kind == EVENT_END ? step->duration_ns : UNKNOWN_NS;
    struct record_stream *out = writer->out;

    if (!listing_wants(writer->listing, event->site, is_point ? 0 : duration_ns) ||
        !listing_covers(writer->listing, begin_ns,
                        event->kind == EVENT_UNFINISHED ? UNKNOWN_NS : event->time_ns) ||
        ++writer->seen <= writer->skipped || out == NULL)
        return;

    json_t *record =
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:s}", "pid",
                  json_count(writer->listing->trace->process.pid), "tid",
                  json_count(writer->strands[step->thread->number].tid ?: step->thread->tid),
                  "time_ns", json_ns(writer->listing->options->start_ns + begin_ns), "duration_ns",
                  json_ns(duration_ns), "domain", json_text(event->site->domain), "name",
                  json_text(event->site->name), "kind", site_kind_name(event->site));

    add_details(record, step, arguments);
    if (out->is_csv) {
        print_csv(record, out->stream);
    } else {
        fputs(out->count > 0 ? ",\n" : "\n", out->stream);
        json_dumpf(record, out->stream, JSON_OUR_PRECISION);
    }
    out->count++;
    json_decref(record);
}

static void keep_arguments(struct strand *strand, const struct step *begin)
{
    if (strand->waiting == NULL)
        strand->waiting = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)json_decref);
    if (g_hash_table_size(strand->waiting) == MOST_WAITING)
        g_hash_table_remove_all(strand->waiting);
    g_hash_table_insert(strand->waiting, (void *)begin->index, arguments_of(begin));
}

static bool goes_on_in_a_later_piece(const struct listing *listing, const struct step *step)
{
    GHashTable *last_pieces = listing->options->last_pieces;

    return step->event.kind == EVENT_UNFINISHED && last_pieces != NULL &&
           GPOINTER_TO_SIZE(g_hash_table_lookup(last_pieces, GUINT_TO_POINTER(step->thread->tid))) >
               listing->trace->process.piece;
}

/* The arguments of the thread's calls of this site that are open at a cut, the innermost last. */
static GPtrArray *carried_for(const struct writer *writer, const struct step *step)
{
    const struct site *site = step->event.site;
    char *key = g_strdup_printf("%u %s:%s", step->thread->tid, site->domain, site->name);
    GPtrArray *carried = g_hash_table_lookup(writer->out->carried, key);

    if (carried != NULL) {
        g_free(key);
        return carried;
    }
    carried = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref);
    g_hash_table_insert(writer->out->carried, key, carried);
    return carried;
}

/* NULL if they are not known. Calls that never end come from the outermost on. */
static json_t *take_carried(const struct writer *writer, const struct step *step)
{
    if (writer->out == NULL || writer->listing->trace->process.piece < 2 ||
        step->event.kind == EVENT_POINT || step->begin_ns >= 0)
        return NULL;

    GPtrArray *carried = carried_for(writer, step);

    if (carried->len == 0)
        return NULL;
    return g_ptr_array_steal_index(carried,
                                   step->event.kind == EVENT_UNFINISHED ? 0 : carried->len - 1);
}

static void take_step(struct writer *writer, const struct step *step)
{
    struct strand *strand = &writer->strands[step->thread->number];
    const struct event *event = &step->event;
    void *arguments = NULL;

    if (event->kind == EVENT_NEW_THREAD)
        strand->tid = event->writer->tid;
    if (event->site == NULL || !writer->listing->is_selected[event->site->number])
        return;
    if (event->kind == EVENT_BEGIN) {
        if (event->has_values && writer->out != NULL)
            keep_arguments(strand, step);
        return;
    }
    if (event->kind != EVENT_POINT && strand->waiting != NULL)
        g_hash_table_steal_extended(strand->waiting, (void *)step->begin_index, NULL, &arguments);
    if (!goes_on_in_a_later_piece(writer->listing, step)) {
        arguments = arguments ?: take_carried(writer, step);
        write_record(writer, step, arguments);
    } else if (arguments != NULL) {
        g_ptr_array_add(carried_for(writer, step), json_incref(arguments));
    }
    json_decref(arguments);
}

/* Return how many records pass the options. */
static uint64_t walk(struct writer writer, const GPtrArray *threads)
{
    struct timeline *timeline = timeline_new(writer.listing->trace, threads);

    for (const struct step *step; (step = timeline_next(timeline)) != NULL &&
                                  !(writer.out != NULL && ferror(writer.out->stream));)
        take_step(&writer, step);
    timeline_free(timeline);
    for (unsigned i = 0; i < threads->len; i++) {
        struct strand *strand = &writer.strands[((const struct thread *)threads->pdata[i])->number];

        g_clear_pointer(&strand->waiting, g_hash_table_unref);
        strand->tid = 0;
    }
    return writer.seen;
}

static void write_threads(struct writer writer, const GPtrArray *threads, unsigned number,
                          struct record_stream *out)
{
    uint64_t count = writer.listing->options->last == 0 ? 0 : walk(writer, threads);

    writer.skipped = listing_count_skipped(writer.listing, number, count);
    writer.out = out;
    walk(writer, threads);
}

void listing_write_records(const struct listing *listing, bool is_merged, struct record_stream *out)
{
    g_autofree struct strand *strands = g_new0(struct strand, listing->trace->threads->len + 1);
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    const struct writer writer = {.listing = listing, .strands = strands};

    g_ptr_array_set_size(one, 1);
    if (is_merged)
        write_threads(writer, listing->threads, 0, out);
    for (unsigned i = 0; !is_merged && i < listing->threads->len; i++) {
        const struct thread *thread = one->pdata[0] = listing->threads->pdata[i];

        write_threads(writer, one, thread->number, out);
    }
}

void record_stream_begin(struct record_stream *out)
{
    out->carried =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; out->is_csv && i < G_N_ELEMENTS(columns); i++)
        fprintf(out->stream, "%s%c", columns[i], i + 1 < G_N_ELEMENTS(columns) ? ',' : '\n');
    if (!out->is_csv)
        fputs("{\"events\": [", out->stream);
}

void record_stream_end(struct record_stream *out, const GPtrArray *processes,
                       const struct losses *losses)
{
    g_hash_table_unref(out->carried);
    if (out->is_csv)
        return;

    json_t *described = json_processes(processes);
    json_t *lost = json_lost_events(losses);

    fputs("\n],\n\"lost_events\": ", out->stream);
    json_dumpf(lost, out->stream, JSON_ENCODE_ANY);
    fputs(",\n\"processes\": ", out->stream);
    json_dumpf(described, out->stream, JSON_OUR_PRECISION);
    fputs("}\n", out->stream);
    json_decref(lost);
    json_decref(described);
}
