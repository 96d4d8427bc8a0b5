/* Narrowing a trace to one phase of its time. */
#include "tools/analysis/phase.h"

void trace_narrow(struct trace *trace, double from_ns, double to_ns)
{
    struct recording *recording = &trace->process.recording;

    trace->is_narrowed = true;
    trace->from_ns = from_ns;
    trace->to_ns = to_ns;
    if (trace->has_heap || trace->has_locks || recording->groups != NULL || recording->has_files)
        trace_note(
            trace,
            "the heap, locks, groups and files have no times, so --from and --to leave them out");
    trace->has_totals = trace->has_tree = trace->has_heap = trace->has_locks = false;
    recording->groups = recording->sum = NULL;
    recording->has_files = false;
    trace->sampling.cpu_ns = trace->sampling.page_faults = NAN;
    trace->sampling.overhead = (struct cost){0};
    for (unsigned i = 0; i < trace->threads->len; i++) {
        struct thread *thread = trace->threads->pdata[i];

        thread->lifetime_ns = fdim(fmin(thread->end_ns, to_ns), fmax(thread->start_ns, from_ns));
    }
}

/* A wait may be far longer than the phase, and only its part in that counts. */
static struct cost part_in_phase(const struct trace *trace, const struct timed_sample *sample)
{
    double ns = fdim(fmin(sample->time_ns, trace->to_ns),
                     fmax(sample->time_ns - sample->cost.ns, trace->from_ns));

    if (sample->cost.waiting_ns == 0)
        return trace_covers(trace, sample->time_ns) ? sample->cost : (struct cost){0};
    return (struct cost){.count = (uint64_t)((double)sample->cost.count * (ns / sample->cost.ns)),
                         .ns = ns,
                         .waiting_ns = ns};
}

GArray *phase_samples(struct trace *trace, const struct thread *thread)
{
    struct timed_samples timed;

    trace->format->read_samples(trace, thread, &timed);
    for (unsigned i = 0; i < timed.contexts->len; i++)
        g_array_index(timed.contexts, struct context, i).cost = (struct cost){0};
    for (unsigned i = 0; i < timed.samples->len; i++) {
        const struct timed_sample *sample = &g_array_index(timed.samples, struct timed_sample, i);
        struct cost part = part_in_phase(trace, sample);

        cost_add(&g_array_index(timed.contexts, struct context, sample->context).cost, &part);
    }
    if (timed_samples_start_ns(&timed) > fmax(trace->from_ns, 0))
        trace_note(trace, "early samples of this phase have lost their times, and are left out; "
                          "'record -m stream' keeps them all");
    g_array_unref(timed.samples);
    return timed.contexts;
}
