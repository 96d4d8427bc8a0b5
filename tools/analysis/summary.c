/* Totals for each site, merged over threads and processes, and the calls in flight. */
#include "tools/analysis/summary.h"

#include "tools/analysis/requests.h"

#include <string.h>

const char *const division_names[] = {"site", "process", "thread", "program", NULL};

static unsigned hash_site(const void *data)
{
    const struct site *site = data;

    return g_str_hash(site->name) * 31 + g_str_hash(site->file) + site->line;
}

int compare_sites(const struct site *left, const struct site *right)
{
    int order = strcmp(left->domain, right->domain) ?: strcmp(left->name, right->name);

    if (order == 0)
        order = strcmp(left->file, right->file)
                    ?: (left->line > right->line) - (left->line < right->line);
    if (order == 0)
        order = strcmp(left->function, right->function) ?: (int)left->kind - (int)right->kind;
    return order;
}

static gboolean is_same_site(const void *left, const void *right)
{
    return compare_sites(left, right) == 0;
}

const struct site *summary_own_site(struct summary *summary, const struct site *site)
{
    struct site *own = g_hash_table_lookup(summary->sites, site);

    if (own == NULL) {
        own = site_copy(site);
        g_hash_table_add(summary->sites, own);
    }
    return own;
}

static void free_row(void *data)
{
    struct row *row = data;

    totals_clear(&row->totals);
    g_clear_pointer(&row->by_rank, g_array_unref);
    g_clear_pointer(&row->calling_places, g_array_unref);
    g_free(row);
}

static void free_section(void *data)
{
    struct section *section = data;

    g_ptr_array_unref(section->rows);
    g_hash_table_unref(section->rows_by_site);
    g_clear_pointer(&section->groups, g_ptr_array_unref);
    g_clear_pointer(&section->files, g_array_unref);
    g_clear_pointer(&section->metric_profiles, g_hash_table_unref);
    g_clear_pointer(&section->stacks, profile_free);
    g_clear_pointer(&section->origin, g_ptr_array_unref);
    g_clear_pointer(&section->heap, heap_free);
    g_clear_pointer(&section->locks, locks_free);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        g_clear_pointer(&section->profiles[measure], profile_free);
    g_free(section);
}

static void start_section(struct summary *summary, const struct thread_label *label)
{
    struct section *section = g_new0(struct section, 1);

    section->label = *label;
    section->rows = g_ptr_array_new();
    section->rows_by_site = g_hash_table_new_full(NULL, NULL, NULL, free_row);
    g_ptr_array_add(summary->sections, section);
    summary->section = section;
}

static void enter_program(struct summary *summary, const char *program)
{
    summary->section = g_hash_table_lookup(summary->sections_by_program, program);
    if (summary->section != NULL)
        return;
    start_section(summary, &(struct thread_label){.program = program});
    g_hash_table_insert(summary->sections_by_program, (void *)program, summary->section);
}

static void choose_section(struct summary *summary, const struct process *process,
                           bool is_next_piece)
{
    const struct summary_options *options = &summary->options;

    if (!is_next_piece)
        g_hash_table_remove_all(summary->sections_by_tid);
    if (options->division == DIVIDE_BY_PROCESS && !is_next_piece)
        start_section(summary, &(struct thread_label){.process = process});
    else if (options->division == DIVIDE_BY_PROGRAM)
        enter_program(summary, process->program);
    else if (options->division == DIVIDE_BY_RUN)
        summary->section = summary->sections->pdata[runs_find(options->runs, process)];
}

/* For what belongs to no one thread. */
struct section *summary_section_of_process(struct summary *summary, const struct process *process)
{
    if (summary->options.division == DIVIDE_BY_THREAD)
        start_section(summary, &(struct thread_label){.process = process});
    return summary->section;
}

struct summary *summary_new(const struct summary_options *options)
{
    struct summary *summary = g_new0(struct summary, 1);

    summary->options = *options;
    summary->processes = g_ptr_array_new_with_free_func(process_free);
    summary->sections = g_ptr_array_new_with_free_func(free_section);
    summary->latencies = g_ptr_array_new_with_free_func(latency_free);
    summary->flights = g_array_new(FALSE, FALSE, sizeof(struct flight));
    summary->metrics = g_ptr_array_new();
    summary->sites = g_hash_table_new_full(hash_site, is_same_site, site_free, NULL);
    summary->sections_by_program = g_hash_table_new(g_str_hash, g_str_equal);
    summary->sections_by_tid = g_hash_table_new(NULL, NULL);
    summary->latencies_by_sites = latency_table_new();
    summary->naming = naming_new(&options->symbols);
    summary->stacks = stack_table_new(summary->naming, options->selection.filter);
    for (unsigned i = 0; options->division == DIVIDE_BY_RUN && i < options->runs->count; i++)
        start_section(summary, &(struct thread_label){0});
    if (options->division == UNDIVIDED)
        start_section(summary, &(struct thread_label){0});
    return summary;
}

static struct row *row_of(struct summary *summary, const struct site *own_site)
{
    struct section *section = summary->section;
    struct row *row = g_hash_table_lookup(section->rows_by_site, own_site);

    if (row == NULL) {
        row = g_new0(struct row, 1);
        totals_init(&row->totals, own_site);
        g_ptr_array_add(section->rows, row);
        g_hash_table_insert(section->rows_by_site, (void *)own_site, row);
    }
    return row;
}

/* The outermost call first. One whose begin is gone is older than any other. */
static int compare_totals_by_age(const void *left_data, const void *right_data)
{
    double left_ns = fmax(((const struct totals *)left_data)->open_since_ns, -INFINITY);
    double right_ns = fmax(((const struct totals *)right_data)->open_since_ns, -INFINITY);

    return (left_ns > right_ns) - (left_ns < right_ns);
}

/* A thread keeps its section and its number through the pieces of a stream. */
static void enter_thread(struct summary *summary, struct thread_label *label)
{
    void *tid = GUINT_TO_POINTER(label->tid);

    summary->section =
        label->process->piece > 1 ? g_hash_table_lookup(summary->sections_by_tid, tid) : NULL;
    if (summary->section != NULL) {
        label->number = summary->section->label.number;
        return;
    }
    label->number = MAX(label->number, g_hash_table_size(summary->sections_by_tid) + 1);
    start_section(summary, label);
    g_hash_table_insert(summary->sections_by_tid, tid, summary->section);
}

/* @balances has the open calls of each site over all threads, since calls can end on another. */
static void add_thread(struct summary *summary, struct trace *trace, const struct thread *thread,
                       const bool *is_selected, GHashTable *balances)
{
    const struct process *process = summary->processes->pdata[summary->processes->len - 1];
    struct thread_label label = {.process = process,
                                 .number = thread->number,
                                 .tid = thread->tid,
                                 .thread_count = thread->thread_count};
    g_autoptr(GArray) parts = totals_of_thread(trace, thread);

    g_array_sort(parts, compare_totals_by_age);
    g_strlcpy(label.name, thread->name, sizeof label.name);
    if (summary->options.division == DIVIDE_BY_THREAD)
        enter_thread(summary, &label);
    for (unsigned i = 0; i < parts->len; i++) {
        struct totals *part = &g_array_index(parts, struct totals, i);

        if (!is_selected[part->site->number])
            continue;

        const struct site *site = summary_own_site(summary, part->site);
        struct flight flight = {label, site, part->open_calls,
                                fdim(process->duration_ns, part->open_since_ns)};
        struct row *row = row_of(summary, site);

        totals_merge_groups(&row->totals, part);
        histogram_clear(&part->histogram);
        overhead_add(&summary->overhead, trace, part);
        row->thread_ns += thread->lifetime_ns;
        if (process->rank >= 0 && site_has_duration(site) && summary->options.division == UNDIVIDED)
            rank_times_add(&row->by_rank, process->rank, totals_covered_ns(part));
        summary->lacks_request_events |= site_is_request(site) && !trace->has_events;
        if (part->open_calls != 0)
            g_hash_table_insert(
                balances, (void *)site,
                (void *)((intptr_t)g_hash_table_lookup(balances, site) + part->open_calls));
        if (part->open_calls > 0)
            g_array_append_val(summary->flights, flight);
    }
}

static void keep_unbalanced_flights(GArray *flights, unsigned first, GHashTable *balances)
{
    unsigned kept = first;

    for (unsigned i = first; i < flights->len; i++) {
        struct flight flight = g_array_index(flights, struct flight, i);
        intptr_t balance = (intptr_t)g_hash_table_lookup(balances, flight.site);

        if (balance <= 0)
            continue;
        flight.count = MIN(flight.count, (uint64_t)balance);
        g_hash_table_insert(balances, (void *)flight.site, (void *)(balance - flight.count));
        g_array_index(flights, struct flight, kept++) = flight;
    }
    g_array_set_size(flights, kept);
}

static bool has_thread(const struct trace *trace, uint32_t tid)
{
    for (unsigned i = 0; i < trace->threads->len; i++) {
        if (((const struct thread *)trace->threads->pdata[i])->tid == tid)
            return true;
    }
    return false;
}

/* A thread that goes on in @piece tells there what is in flight. Any other is where it was. */
static void continue_flights(struct summary *summary, const struct trace *piece)
{
    for (unsigned i = summary->flights->len; i-- > summary->first_flight_of_stream;) {
        struct flight *flight = &g_array_index(summary->flights, struct flight, i);

        flight->open_for_ns += piece->process.duration_ns;
        if (has_thread(piece, flight->label.tid))
            g_array_remove_index(summary->flights, i);
    }
}

void summary_add(struct summary *summary, struct trace *trace)
{
    g_autofree bool *is_selected = selection_sites(&summary->options.selection, trace);
    g_autoptr(GPtrArray) threads = selection_threads(&summary->options.selection, trace);
    g_autoptr(GHashTable) balances = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) creators =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    bool is_next_piece =
        summary->processes->len > 0 &&
        process_continues(&trace->process, summary->processes->pdata[summary->processes->len - 1]);

    if (is_next_piece)
        continue_flights(summary, trace);
    else
        summary->first_flight_of_stream = summary->flights->len;

    unsigned first_flight = summary->flights->len;

    trace_find_mpi(trace);
    trace->is_corrected = summary->options.corrects_times;
    summary->overhead.slow_events += trace->slow_events;

    struct process *process = process_copy(&trace->process);

    g_ptr_array_add(summary->processes, process);
    summary_add_rank(summary, process);
    choose_section(summary, process, is_next_piece);
    if (summary->asked.groups == NULL && !summary->asked.has_files && summary->asked.sum == NULL)
        summary->asked = process->recording;
    summary_add_sampling(summary, trace);
    for (unsigned i = 0; i < trace->metrics->len; i++)
        metrics_include(summary->metrics, trace->metrics->pdata[i]);
    if (summary->options.metric != NULL && summary->chosen == NULL)
        summary->chosen = metrics_find(summary->metrics, summary->options.metric);
    for (unsigned i = 0; i < threads->len; i++) {
        add_thread(summary, trace, threads->pdata[i], is_selected, balances);
        summary_add_paths(summary, trace, threads->pdata[i], is_selected, creators);
    }
    summary_add_stacks(summary, trace, process);
    keep_unbalanced_flights(summary->flights, first_flight, balances);
    if (trace_has_requests(trace))
        summary_add_requests(summary, trace, is_selected);
    losses_add(&summary->losses, &trace->losses);
    summary->has_partial_totals |= !trace->has_totals && losses_break_events(&trace->losses);

    /* Reading may have found damage. */
    process->ending = trace->process.ending;
}

static unsigned rank_of(GHashTable *ranks, const struct section *section)
{
    const struct thread_label *label = &section->label;

    return GPOINTER_TO_UINT(g_hash_table_lookup(ranks, (const void *)label->process
                                                           ?: g_intern_string(label->program)))
               ?: G_MAXUINT;
}

static int compare_sections(const void *left_place, const void *right_place, void *ranks)
{
    unsigned left = rank_of(ranks, *(struct section *const *)left_place);
    unsigned right = rank_of(ranks, *(struct section *const *)right_place);

    return (left > right) - (left < right);
}

/* As the table of processes or programs above them has it. The ranks of a job stay in order. */
static void order_sections(struct summary *summary)
{
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) programs = programs_of(summary->tree);

    for (unsigned i = 0; i < programs->len; i++)
        g_hash_table_insert(
            ranks, (void *)g_intern_string(g_array_index(programs, struct program_totals, i).name),
            GUINT_TO_POINTER(i + 1));
    for (unsigned i = 0; summary->ranks == NULL && i < summary->tree->len; i++) {
        const GPtrArray *traces = ((const struct process_node *)summary->tree->pdata[i])->traces;

        for (unsigned j = 0; j < traces->len; j++)
            g_hash_table_insert(ranks, traces->pdata[j], GUINT_TO_POINTER(i + 1));
    }
    g_ptr_array_sort_with_data(summary->sections, compare_sections, ranks);
}

void summary_finish(struct summary *summary)
{
    unsigned top = summary->options.top;

    for (unsigned i = 0; i < summary->sections->len; i++) {
        struct section *section = summary->sections->pdata[i];

        summary_order(summary, section);
        summary_finish_paths(section);
        summary_finish_stacks(summary, section);
        summary->has_thread_paths |= section_has_paths(section, MEASURE_CALLS) ||
                                     section_has_paths(section, MEASURE_SAMPLES);
        summary->has_calling_places |= summary_find_calling_places(section);
        for (unsigned j = 0; j < section->rows->len; j++)
            rank_times_finish(((struct row *)section->rows->pdata[j])->by_rank);
        if (top > 0 && section->rows->len > top) {
            section->rows_left_out = section->rows->len - top;
            g_ptr_array_set_size(section->rows, (int)top);
        }
    }
    g_ptr_array_sort(summary->latencies, compare_latencies);
    rank_times_finish(summary->ranks);
    rank_times_finish(summary->outside_mpi);
    summary->alignment = alignment_new(summary->processes);
    summary->tree = process_tree_of(summary->processes);
    if (summary->options.division == DIVIDE_BY_PROCESS ||
        summary->options.division == DIVIDE_BY_PROGRAM)
        order_sections(summary);
}

void summary_free(struct summary *summary)
{
    g_hash_table_unref(summary->latencies_by_sites);
    g_hash_table_unref(summary->sections_by_program);
    g_hash_table_unref(summary->sections_by_tid);
    g_hash_table_unref(summary->sites);
    g_array_unref(summary->flights);
    g_ptr_array_unref(summary->metrics);
    g_ptr_array_unref(summary->latencies);
    g_ptr_array_unref(summary->sections);
    g_clear_pointer(&summary->alignment, alignment_free);
    g_clear_pointer(&summary->tree, g_ptr_array_unref);
    g_clear_pointer(&summary->ranks, g_array_unref);
    g_clear_pointer(&summary->outside_mpi, g_array_unref);
    stack_table_free(summary->stacks);
    naming_free(summary->naming);
    g_ptr_array_unref(summary->processes);
    g_free(summary);
}

double row_percent(const struct row *row)
{
    double percent = 100 * totals_covered_ns(&row->totals) / row->thread_ns;

    /* A trace of version 1, or of UCX, may not tell what was nested. */
    return row->thread_ns > 0 ? MIN(100, percent) : NAN;
}
