/* What the figures of the heap and of locks leave out, or only estimate, in words. */
#include "tools/render/heading.h"
#include "tools/render/stacks.h"
#include "tools/render/text.h"

/* Over all sections. */
struct facts {
    unsigned heap_count;
    unsigned late_count;
    bool adds_peaks;
    uint64_t sample_bytes;
    double samples;
    struct heap_counts heap;
    struct lock_counts locks;
};

static void add_heap(struct facts *facts, const struct heap *heap)
{
    facts->heap_count += heap->processes->len;
    facts->late_count += heap->late_count;
    facts->adds_peaks |= heap->processes->len > 1;
    facts->sample_bytes = MAX(facts->sample_bytes, heap->sample_bytes);
    facts->samples += heap->totals.of[METRIC_SAMPLES];
    for (unsigned i = 0; i < heap->processes->len; i++) {
        const struct heap_counts *counts = &heap_process(heap, i)->counts;

        facts->heap.failed_allocations += counts->failed_allocations;
        facts->heap.lost_allocations += counts->lost_allocations;
        facts->heap.unknown_frees += counts->unknown_frees;
        facts->heap.missed_frees += counts->missed_frees;
    }
}

static void note_heap(GPtrArray *notes, const struct facts *facts)
{
    g_autofree char *samples = text_number(facts->samples);
    g_autofree char *distance = text_size((double)facts->sample_bytes);

    if (facts->sample_bytes != 0)
        g_ptr_array_add(notes, g_strdup_printf("The heap's figures are estimates from %s samples, "
                                               "one for about every %s allocated.",
                                               samples, distance));
    if (facts->late_count > 0 && facts->late_count == facts->heap_count)
        g_ptr_array_add(notes, g_strdup("Only blocks allocated during the recording count, so what "
                                        "is still live is what grew meanwhile."));
    else if (facts->late_count > 0)
        g_ptr_array_add(notes, g_strdup_printf("Processes that were forked or attached to, whose "
                                               "earlier blocks are left out: %u of %u.",
                                               facts->late_count, facts->heap_count));
    if (facts->adds_peaks)
        g_ptr_array_add(notes, g_strdup("The peaks of several processes are added up, though they "
                                        "need not coincide; 'report --by process' shows each."));
    add_count_line(notes, facts->heap.failed_allocations, "Allocations that failed");
    add_count_line(notes, facts->heap.lost_allocations,
                   "Allocations left out of the heap's figures for lack of room");
    add_count_line(notes, facts->heap.unknown_frees,
                   "Frees of blocks whose allocation was not recorded");
    add_count_line(notes, facts->heap.missed_frees,
                   "Blocks whose free was not seen, which count until their address was reused");
}

static void note_locks(GPtrArray *notes, const struct lock_counts *counts)
{
    g_autofree char *acquisitions = text_count(counts->merged_acquisitions);
    g_autofree char *held = g_strchomp(text_duration(counts->merged_hold_ns));

    add_count_line(notes, counts->merged_locks,
                   "Short-lived locks that nobody waited for, left out with their %s acquisitions "
                   "and %s held",
                   acquisitions, held);
    add_count_line(notes, counts->lost_acquisitions,
                   "Acquisitions of locks left out for lack of room");
    add_count_line(notes, counts->lost_waits, "Waits for locks left out for lack of room");
    add_count_line(notes, counts->untimed_holds,
                   "Holds for reading that were not timed, since their thread had %d already",
                   CT_MAX_READ_HOLDS);
}

static bool has_killed_hang(const struct summary *summary)
{
    g_autoptr(GPtrArray) hangs = summary_hangs(summary);

    for (unsigned i = 0; i < hangs->len; i++) {
        const struct process *process = ((const struct hang *)hangs->pdata[i])->process;

        if (process->ending == ENDING_DIED && process->last_act == CT_ENDING_UNKNOWN)
            return true;
    }
    return false;
}

GPtrArray *stacks_notes(const struct summary *summary)
{
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    bool has_stacks = summary->has_paths[MEASURE_HEAP] || summary->has_paths[MEASURE_LOCKS];
    struct facts facts = {0};

    for (unsigned i = 0; i < summary->sections->len; i++) {
        const struct section *section = summary->sections->pdata[i];

        if (section->heap != NULL)
            add_heap(&facts, section->heap);
        if (section->locks != NULL)
            lock_counts_add(&facts.locks, &section->locks->counts);
    }
    note_heap(notes, &facts);
    note_locks(notes, &facts.locks);
    if (has_killed_hang(summary))
        g_ptr_array_add(notes, g_strdup("A killed process leaves no time of death, so its open "
                                        "waits and holds count only up to its last sign of life."));
    if (has_stacks && (summary->options.selection.threads != NULL ||
                       summary->options.division == DIVIDE_BY_THREAD))
        g_ptr_array_add(notes, g_strdup("The heap and locks are not kept for each thread, so their "
                                        "figures cover all threads of a process."));
    return notes;
}
