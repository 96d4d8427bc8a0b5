/* Making random traces, and serving them as a reader would. */
#include "synthetic.h"

enum {
    MAX_DEPTH = 12,
    MOST_SAMPLED_CONTEXTS = 80,
};

struct cursor {
    const struct true_thread *thread;
    unsigned next;
};

struct maker {
    struct trace *trace;
    struct true_thread *thread;
    struct true_call *open[MAX_DEPTH];
    unsigned depth;
    double now_ns;
};

static const struct true_thread *truth_of(struct trace *trace, const struct thread *thread)
{
    return &((struct synthetic *)trace)->threads[thread->number - 1];
}

static void *open_events(struct trace *trace, const struct thread *thread)
{
    return g_memdup2(&(struct cursor){truth_of(trace, thread), 0}, sizeof(struct cursor));
}

static bool next_event(void *data, struct event *event)
{
    struct cursor *cursor = data;

    if (cursor->next == cursor->thread->event_count)
        return false;
    *event = cursor->thread->events[cursor->next++].event;
    return true;
}

static GArray *read_contexts(struct trace *trace, const struct thread *thread, enum measure measure)
{
    assert_int_equal(measure, MEASURE_SAMPLES);
    return g_array_copy(truth_of(trace, thread)->samples);
}

static void close_trace(struct trace *trace)
{
    struct synthetic *synthetic = (struct synthetic *)trace;

    for (unsigned i = 0; i < synthetic->thread_count; i++) {
        g_free(synthetic->threads[i].events);
        g_free(synthetic->threads[i].calls);
        g_array_unref(synthetic->threads[i].samples);
    }
    g_free(synthetic);
}

static const struct trace_format format = {
    .read_contexts = read_contexts,
    .open_events = open_events,
    .next_event = next_event,
    .close_events = g_free,
    .close = close_trace,
};

static void add_site(struct trace *trace)
{
    struct site *site = trace_add_site(trace);
    int request = (int)site->number - FIRST_REQUEST_SITE;

    site->kind = site->number == MARK_SITE ? CALLTAP_KIND_MARK : CALLTAP_KIND_SCOPE;
    site->domain = g_ref_string_new(request >= REQUEST_KINDS ? "other" : "app");
    site->name = g_ref_string_new((char[]){(char)('a' + site->number), '\0'});
    site->file = g_ref_string_new("");
    site->function = g_ref_string_new("");
    if (request < 0)
        return;
    site->kind = CALLTAP_KIND_REQUEST_BEGIN + request % REQUEST_KINDS;
    site->arg_count = 1;
    site->args = g_new0(struct site_arg, 1);
    site->args->type = CALLTAP_TYPE_UNSIGNED;
    site->args->size = sizeof(uint64_t);
}

static struct true_event *add_event(struct maker *maker, enum event_kind kind,
                                    const struct site *site)
{
    struct true_event *added = &maker->thread->events[maker->thread->event_count++];

    maker->now_ns += (double)(1 + random_magnitude(one_in(50) ? 20 : 4));
    added->event = (struct event){
        .kind = kind, .site = site, .time_ns = maker->now_ns, .began_ns = UNKNOWN_NS};
    return added;
}

static void begin_call(struct maker *maker, bool is_inherited)
{
    struct true_call *call = &maker->thread->calls[maker->thread->call_count++];
    struct true_event *begin =
        add_event(maker, EVENT_BEGIN, maker->trace->sites->pdata[random_below(SCOPE_SITES)]);

    begin->call = call;
    begin->event.is_inherited = is_inherited;
    *call = (struct true_call){
        .site = begin->event.site,
        .caller = maker->depth == 0 ? NULL : maker->open[maker->depth - 1],
        .begin_index = maker->thread->event_count - 1,
        .begin_ns = is_inherited ? UNKNOWN_NS : maker->now_ns,
        .duration_ns = UNKNOWN_NS,
    };
    maker->open[maker->depth++] = call;
}

static void end_call(struct maker *maker, bool has_fibers)
{
    unsigned place = has_fibers ? random_below(maker->depth) : maker->depth - 1;
    struct true_call *call = maker->open[place];
    struct true_event *end = add_event(maker, EVENT_END, call->site);

    end->call = call;
    if (has_fibers)
        end->event.began_ns = call->begin_ns;
    call->duration_ns = maker->now_ns - call->begin_ns;
    if (place > 0 && !isnan(call->duration_ns))
        maker->open[place - 1]->inner_ns += call->duration_ns;
    for (maker->depth--; place < maker->depth; place++)
        maker->open[place] = maker->open[place + 1];
}

static void add_point(struct maker *maker)
{
    const struct site *site =
        maker->trace->sites->pdata[MARK_SITE + random_below(SITE_COUNT - MARK_SITE)];
    struct true_event *point = add_event(maker, EVENT_POINT, site);

    point->request_id = random_below(REQUEST_IDS);
    point->event.has_values = site_is_request(site);
    point->event.values = (struct ct_words){&point->request_id, &point->request_id + 1};
}

static void add_events(struct maker *maker, const struct synthetic_options *options)
{
    unsigned count = 1 + random_below(options->most_events);

    maker->thread->events = g_new0(struct true_event, count + 2 * MAX_DEPTH);
    maker->thread->calls = g_new0(struct true_call, count + MAX_DEPTH);
    for (unsigned i = options->has_wrapped ? 1 + random_below(4) : 0; i > 0; i--)
        begin_call(maker, true);
    for (unsigned i = 0; i < count; i++) {
        if (one_in(3))
            add_point(maker);
        else if (maker->depth == 0 || (maker->depth < MAX_DEPTH && one_in(2)))
            begin_call(maker, false);
        else
            end_call(maker, options->has_fibers);
    }
    while (!options->has_open_calls && maker->depth > 0)
        end_call(maker, options->has_fibers);
}

static GArray *make_samples(const struct trace *trace)
{
    GArray *contexts = contexts_new();

    for (unsigned i = random_below(MOST_SAMPLED_CONTEXTS); i > 0; i--) {
        struct context context = {.parent = random_below(contexts->len)};

        context.site = trace->sites->pdata[random_below(SCOPE_SITES)];
        context.cost.count = random_below(4);
        context.cost.ns = (double)(context.cost.count * (1 + random_below(1000)));
        g_array_append_val(contexts, context);
    }
    return contexts;
}

static void add_thread(struct synthetic *synthetic, const struct synthetic_options *options)
{
    struct thread *thread = trace_add_thread(&synthetic->trace);
    struct true_thread *truth = &synthetic->threads[synthetic->thread_count++];
    struct maker maker = {.trace = &synthetic->trace, .thread = truth};

    truth->thread = thread;
    truth->samples = make_samples(&synthetic->trace);
    thread->name = g_strdup("thread");
    thread->start_ns = thread->first_event_ns = maker.now_ns = (double)random_magnitude(10);
    add_events(&maker, options);
    thread->event_bound = truth->event_count;
    thread->end_ns = maker.now_ns;
    thread->lifetime_ns = thread->end_ns - thread->start_ns;
}

struct synthetic *synthetic_trace(struct synthetic_options options)
{
    static struct synthetic *synthetic;

    if (synthetic != NULL)
        trace_close(&synthetic->trace);
    synthetic = g_new0(struct synthetic, 1);
    trace_init(&synthetic->trace, &format, "synthetic");
    synthetic->trace.process.host = g_strdup("");
    synthetic->trace.has_events = true;
    synthetic->trace.sampling.rate = 1000;
    for (int i = 0; i < SITE_COUNT; i++)
        add_site(&synthetic->trace);
    for (unsigned i = 1 + random_below(MAX_THREADS); i > 0; i--)
        add_thread(synthetic, &options);
    return synthetic;
}
