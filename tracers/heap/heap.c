/* The tracer "heap" from start to end. callbacks.c sees the calls, and accounts.c adds them up. */
#include "tracers/heap/state.h"

#include "tracers/recorder/clock.h"

#include <errno.h>

static bool follows(const struct ct_stack_tracer *tracer, const calltap_site *site)
{
    return ct_heap_site_describe((const struct ct_heap *)tracer, site, false,
                                 &(struct ct_allocator_site){0});
}

static bool begin(struct ct_stack_tracer *tracer, struct ct_stack_buffer *buffer)
{
    struct ct_heap *heap = (struct ct_heap *)tracer;
    bool is_late = tracer->recorder->is_in_forked_child || tracer->began_late;
    const struct ct_heap_record record = {{CT_RECORD_HEAP, .size = sizeof record},
                                          .sample_bytes = heap->sample_bytes,
                                          .flags = is_late ? CT_HEAP_BEGAN_LATE : 0};

    heap->next_size_ticks = ct_clock_ticks();
    heap->record = ct_stack_buffer_append(buffer, &record.header);
    return heap->record != NULL;
}

static void complete(struct ct_stack_tracer *tracer, struct ct_stack_buffer *buffer)
{
    ct_heap_note_size((struct ct_heap *)tracer, buffer, true);
}

static void forget(struct ct_stack_tracer *tracer)
{
    struct ct_heap *heap = (struct ct_heap *)tracer;

    ct_blocks_forget(&heap->blocks);
    ct_directory_forget(&heap->stacks);
    heap->peak = (struct ct_peak){0};
    heap->peak_number = 0;
    heap->slight_drift = 0;
    heap->record = NULL;
}

static const struct ct_stack_tracer_kind heap_kind = {
    .name = "heap",
    .wrapper = CT_ALLOCATOR_WRAPPER,
    .size = sizeof(struct ct_heap),
    .buffer_size = sizeof(struct ct_heap_buffer),
    .thread_size = sizeof(struct ct_heap_thread),
    .select = ct_heap_select,
    .follows = follows,
    .begin = begin,
    .complete = complete,
    .forget = forget,
};

int ct_heap_create(struct ct_recorder *recorder, uint64_t sample_bytes, const char *allocators,
                   struct ct_stack_tracer **out)
{
    struct ct_heap *heap = ct_stack_tracer_new(&heap_kind, recorder);

    if (heap == NULL)
        return calltap_fail(-ENOMEM, "out of memory for following the heap");
    heap->sample_bytes = sample_bytes;
    heap->allocators = allocators;
    heap->blocks.keeps_hints = sample_bytes != 0;
    heap->program_has_malloc = ct_heap_program_has_malloc();
    *out = &heap->tracer;
    return ct_stack_tracer_start(&heap->tracer);
}
