/* What a reader must know of how traces were made. */
#include "tools/analysis/notes.h"

#include "base/expression.h"
#include "base/filter.h"

#include <string.h>

enum {
    MOST_NOTICES = 20,
};

static const struct process *process_at(const GPtrArray *processes, unsigned index)
{
    return processes->pdata[index];
}

static bool is_limiting(const char *filter)
{
    return filter != NULL && *filter != '\0' && strcmp(filter, "*") != 0;
}

/* A shell may lack the sites that its children have, so a term must match in just one process. */
static void add_idle_terms(GPtrArray *notes, const GPtrArray *processes, const char *filter)
{
    struct ct_span rest = ct_span_of(filter);
    struct ct_span term;
    uint64_t matched = 0;

    for (unsigned i = 0; i < processes->len; i++) {
        const struct recording *recording = &process_at(processes, i)->recording;

        matched |= recording->filter == filter ? recording->matched_terms : 0;
    }
    for (unsigned i = 0; i < CT_WATCHED_TERMS && ct_filter_next_term(&rest, &term); i++) {
        bool is_cut = rest.start == rest.end && g_str_has_suffix(filter, "...");

        if (!(matched >> i & 1) && *term.start != '!' && !is_cut)
            g_ptr_array_add(notes, g_strdup_printf("The filter's term '%.*s' selected no site.",
                                                   (int)ct_span_length(term), term.start));
    }
}

static void add_filters(GPtrArray *notes, const GPtrArray *processes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (unsigned i = 0; i < processes->len; i++) {
        const char *filter = process_at(processes, i)->recording.filter;

        if (!is_limiting(filter) || !g_hash_table_add(seen, (void *)filter))
            continue;
        g_ptr_array_add(
            notes, g_strdup_printf("Only the sites in the filter '%s' were recorded.", filter));
        add_idle_terms(notes, processes, filter);
    }
}

static bool has_same_keys(const struct recording *left, const struct recording *right)
{
    return left->groups == right->groups && left->sum == right->sum &&
           left->has_files == right->has_files;
}

/* The totals of sites are right all the same. */
static bool lacks_nesting(const struct recording *recording)
{
    struct ct_compilation job = {.text = ct_span_of(recording->where ?: ""),
                                 .purpose = CT_PURPOSE_CONDITION};

    return (recording->modes & CT_MODE_TREE || !(recording->modes & CT_MODE_ACCUM)) &&
           ct_expression_compile(&job) && job.traits & CT_TRAIT_LATE;
}

static void add_questions(GPtrArray *notes, const GPtrArray *processes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    bool has_files = false;
    bool is_mixed = false;
    bool is_unnested = false;

    for (unsigned i = 0; i < processes->len; i++) {
        const struct recording *recording = &process_at(processes, i)->recording;

        if (recording->where != NULL && g_hash_table_add(seen, (void *)recording->where))
            g_ptr_array_add(notes,
                            g_strdup_printf("Only the calls for which '%s' holds were recorded.",
                                            recording->where));
        is_unnested |= lacks_nesting(recording);
        has_files |= recording->has_files;
        is_mixed |= !has_same_keys(recording, &process_at(processes, 0)->recording);
    }
    if (is_unnested)
        g_ptr_array_add(
            notes,
            g_strdup(
                "The condition waits for each call's end, so calls that were inside each other are "
                "side by side in events and call paths, and count in both self times."));
    if (has_files)
        g_ptr_array_add(
            notes,
            g_strdup("--io cannot see mapped files, io_uring, or system calls that bypass libc."));
    if (is_mixed)
        g_ptr_array_add(notes, g_strdup("The traces differ in --group, --sum or --io, so groups "
                                        "and sums do not fit together; report on each alone."));
}

static char *describe_notice(const char *text, uint64_t count)
{
    g_autofree char *times =
        count > 1 ? g_strdup_printf(" (%" G_GUINT64_FORMAT " times)", count) : g_strdup("");

    return g_strdup_printf("Notice: %s%s.", text, times);
}

static void add_notices(GPtrArray *notes, const GPtrArray *processes)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    uint64_t more = 0;

    for (unsigned i = 0; i < processes->len; i++) {
        for (const struct notice *at = process_at(processes, i)->notices; at->text != NULL; at++) {
            gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, at->text)) + at->count;

            if (g_hash_table_insert(counts, (void *)at->text, GSIZE_TO_POINTER(count)))
                g_ptr_array_add(texts, (void *)at->text);
        }
        more += process_at(processes, i)->dropped_notices;
    }
    for (unsigned i = 0; i < MIN(texts->len, MOST_NOTICES); i++)
        g_ptr_array_add(
            notes, describe_notice(texts->pdata[i],
                                   GPOINTER_TO_SIZE(g_hash_table_lookup(counts, texts->pdata[i]))));
    more += texts->len - MIN(texts->len, MOST_NOTICES);
    if (more > 0)
        g_ptr_array_add(notes, g_strdup_printf("Further notices: %" G_GUINT64_FORMAT ".", more));
}

static void add_mishaps(GPtrArray *notes, const GPtrArray *processes)
{
    uint64_t steps = 0;
    unsigned restarts = 0;

    for (unsigned i = 0; i < processes->len; i++) {
        steps += process_at(processes, i)->backward_steps;
        restarts += process_at(processes, i)->is_restarted;
    }
    if (steps > 0)
        g_ptr_array_add(
            notes, g_strdup_printf(
                       "Steps of the clock backwards: %" G_GUINT64_FORMAT
                       ". Calls that were open then seem too short, and so may those soon after.",
                       steps));
    if (restarts > 0)
        g_ptr_array_add(notes, g_strdup_printf("Traces that start late, because their file was "
                                               "truncated while it was recorded: %u.",
                                               restarts));
}

static void add_missing_pieces(GPtrArray *notes, const GPtrArray *processes)
{
    for (unsigned i = 0; i < processes->len; i++) {
        const struct process *process = process_at(processes, i);

        if (process->piece > 1 &&
            (i == 0 || !process_continues(process, process_at(processes, i - 1)))) {
            g_ptr_array_add(notes, g_strdup("Earlier pieces are left out. A call counts in full in "
                                            "the piece where it ends."));
            return;
        }
    }
}

static void add_estimates(GPtrArray *notes, const GPtrArray *processes)
{
    bool times_some = false;

    for (unsigned i = 0; i < processes->len; i++)
        times_some |= ((const struct process *)processes->pdata[i])->recording.times_some;
    if (times_some)
        g_ptr_array_add(notes, g_strdup("With --time-every, the times of sites are estimates. "
                                        "Counts, errors and bytes are exact."));
}

GPtrArray *notes_of(const GPtrArray *processes)
{
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);

    add_filters(notes, processes);
    add_questions(notes, processes);
    add_estimates(notes, processes);
    add_notices(notes, processes);
    add_mishaps(notes, processes);
    add_missing_pieces(notes, processes);
    return notes;
}

char *modes_text(unsigned modes)
{
    static const char *const names[] = {"accum", "log", "stream", "args", "tree"};
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (modes >> i & 1)
            g_string_append_printf(text, "%s%s", text->len > 0 ? "," : "", names[i]);
    }
    return g_string_free(text, FALSE);
}

static void add_difference(GString *text, const char *what, const char *before, const char *after)
{
    if (before != NULL && after != NULL && strcmp(before, after) != 0)
        g_string_append_printf(text, "%s%s '%s' and '%s'", text->len > 0 ? "; " : "", what, before,
                               after);
}

char *notes_compare(const GPtrArray *before, const GPtrArray *after)
{
    const struct recording *first = &process_at(before, 0)->recording;
    const struct recording *second = &process_at(after, 0)->recording;
    g_autofree char *first_modes = first->modes != 0 ? modes_text(first->modes) : NULL;
    g_autofree char *second_modes = second->modes != 0 ? modes_text(second->modes) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);

    if (is_limiting(first->filter) || is_limiting(second->filter))
        add_difference(text, "filters", first->filter, second->filter);
    add_difference(text, "conditions", first->where ?: "", second->where ?: "");
    add_difference(text, "groups", first->groups ?: "", second->groups ?: "");
    add_difference(text, "wrappers", first->wrappers, second->wrappers);
    add_difference(text, "modes", first_modes, second_modes);
    add_difference(text, "stacks", first->stacks, second->stacks);
    add_difference(text, "clocks", first->clock, second->clock);
    return text->len == 0 ? NULL
                          : g_strconcat("the two were recorded differently, which changes their "
                                        "times: ",
                                        text->str, NULL);
}

char *cause_text(uint64_t cause)
{
    switch (cause) {
    case CT_CAUSE_MAX_SIZE:
        return g_strdup("the trace reached its limit (see --max-size)");
    case CT_CAUSE_LOG_SIZE:
        return g_strdup("they were too large for the ring (see --log-size)");
    case ESTALE:
        return g_strdup("another file had taken the trace's path");
    default:
        return g_strconcat("the trace could not grow (", g_strerror((int)cause), ")", NULL);
    }
}
