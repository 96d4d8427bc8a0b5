/*
 * What the tracer "heap" does around an allocator's calls.
 *
 * A block is added in the epilogue of its allocation and removed in the prologue of its free, so an
 * address is never in the table while another thread could be given it. realloc() keeps what it has
 * removed in its slot, and puts that back if it fails.
 *
 * One function of an allocator may call another, as operator new calls malloc(). Only the outermost
 * allocation counts. Every free does, since a block is removed only once. The user's own allocator
 * may hand out the very address that it has got from malloc(), so its blocks are marked.
 */
#include "tracers/heap/state.h"

#include "tracers/recorder/clock.h"

#define NAMED_MARK ((uintptr_t)1 << 63)

_Static_assert(sizeof(struct ct_block_share) == sizeof(union calltap_slot), "it is kept there");

CT_ALWAYS_INLINE uint64_t operand(calltap_call *call, const struct ct_allocator_site *site,
                                  enum ct_allocator_operand which)
{
    const void *value = calltap_call_arg(call, site->operands[which].index);

    switch (__builtin_expect(site->operands[which].size, sizeof(uint64_t))) {
    case sizeof(uint64_t):
        return *(const uint64_t *)value;
    case sizeof(uint32_t):
        return *(const uint32_t *)value;
    case sizeof(uint16_t):
        return *(const uint16_t *)value;
    default:
        return *(const uint8_t *)value;
    }
}

CT_ALWAYS_INLINE uint64_t size_of(calltap_call *call, const struct ct_allocator_site *site)
{
    uint64_t size = operand(call, site, CT_OPERAND_SIZE);

    return site->operands[CT_OPERAND_COUNT].size != 0 ? size * operand(call, site, CT_OPERAND_COUNT)
                                                      : size;
}

/* 0 if it has given none. */
CT_ALWAYS_INLINE uintptr_t new_block_of(calltap_call *call, const struct ct_allocator_site *site)
{
    const void *result = calltap_call_result(call);

    if (result == NULL)
        return 0;
    if (site->form != CT_ALLOCATES_INTO)
        return *(const uintptr_t *)result;
    if (*(const int *)result != 0 || calltap_call_outcome(call) != CALLTAP_OUTCOME_RETURNED)
        return 0;
    return *(const uintptr_t *)operand(call, site, CT_OPERAND_BLOCK);
}

static uintptr_t key_of(const struct ct_allocator_site *site, uintptr_t block)
{
    return site->is_named ? block ^ NAMED_MARK : block;
}

static bool is_nested(struct ct_heap *heap, const calltap_call *call)
{
    while ((call = calltap_call_outer(call)) != NULL) {
        uint32_t id = calltap_site_id(calltap_call_site(call)) % CT_HEAP_MAX_SITES;

        if (ct_load_relaxed(heap->selected[id / CHAR_BIT]) >> id % CHAR_BIT & 1 &&
            !calltap_call_seems_left(call))
            return true;
    }
    return false;
}

CT_ALWAYS_INLINE void allocate(struct ct_heap *heap, calltap_call *call,
                               const struct ct_allocator_site *site)
{
    struct ct_heap_thread *thread = calltap_call_thread_state(call);
    uintptr_t block = new_block_of(call, site);
    struct ct_weight weight = {size_of(call, site), 1};

    if (heap->sample_bytes != 0 && block != 0 && thread != NULL)
        weight = ct_sampler_weigh(&thread->sampler, heap->sample_bytes, weight.bytes,
                                  ct_clock_ticks() ^ (uintptr_t)thread);
    if (weight.count == 0 || is_nested(heap, call))
        return;

    struct ct_heap_buffer *buffer = ct_heap_buffer_of(heap, thread);

    if (buffer != NULL && block != 0)
        ct_heap_add(heap, buffer, key_of(site, block), weight);
    else if (buffer != NULL && weight.bytes != 0)
        buffer->counts->failed_allocations++;
}

static __attribute__((noinline)) void after_allocation(calltap_call *call, void *heap)
{
    allocate(heap, call, calltap_call_site_data(call));
}

CT_ALWAYS_INLINE void sample(struct ct_heap *heap, calltap_call *call,
                             const struct ct_allocator_site *site)
{
    struct ct_heap_thread *thread = calltap_call_thread_state(call);

    if (ct_unlikely(thread == NULL || new_block_of(call, site) == 0 ||
                    !ct_sampler_passes(&thread->sampler, heap->sample_bytes, size_of(call, site))))
        after_allocation(call, heap);
}

static void after_sampled_allocation(calltap_call *call, void *heap)
{
    sample(heap, call, calltap_call_site_data(call));
}

CT_ALWAYS_INLINE bool may_have_block(struct ct_heap *heap, calltap_call *call,
                                     const struct ct_allocator_site *site)
{
    uintptr_t block = operand(call, site, CT_OPERAND_BLOCK);

    return block != 0 && (heap->sample_bytes == 0 || ct_blocks_may_have(&heap->blocks, block));
}

/* A block of the user's allocator may go to free(), as one of xmalloc() does. */
static __attribute__((noinline)) bool remove_otherwise(struct ct_heap *heap, calltap_call *call,
                                                       struct ct_heap_buffer *buffer, uintptr_t key,
                                                       struct ct_block_share *share)
{
    if (heap->allocators != NULL && !(key & NAMED_MARK) &&
        ct_blocks_remove(&heap->blocks, key ^ NAMED_MARK, share))
        return true;
    if (heap->sample_bytes == 0 && !is_nested(heap, call))
        buffer->counts->unknown_frees++;
    return false;
}

/* Remove the block that @call is given. Return the thread's buffer, or NULL if there was none. */
CT_ALWAYS_INLINE struct ct_heap_buffer *remove_block(struct ct_heap *heap, calltap_call *call,
                                                     const struct ct_allocator_site *site,
                                                     struct ct_block_share *share)
{
    if (!may_have_block(heap, call, site) || calltap_call_outcome(call) == CALLTAP_OUTCOME_SKIPPED)
        return NULL;

    struct ct_heap_buffer *buffer = ct_heap_buffer_of(heap, calltap_call_thread_state(call));
    uintptr_t key = key_of(site, operand(call, site, CT_OPERAND_BLOCK));

    if (buffer != NULL && (ct_blocks_remove(&heap->blocks, key, share) ||
                           remove_otherwise(heap, call, buffer, key, share)))
        return buffer;
    return NULL;
}

CT_ALWAYS_INLINE void release(struct ct_heap *heap, calltap_call *call,
                              const struct ct_allocator_site *site)
{
    struct ct_block_share share;
    struct ct_heap_buffer *buffer = remove_block(heap, call, site, &share);

    if (buffer != NULL)
        ct_heap_subtract(heap, buffer, share);
}

static __attribute__((noinline)) void before_release(calltap_call *call, void *heap)
{
    release(heap, call, calltap_call_site_data(call));
}

static void before_reallocation(calltap_call *call, void *heap)
{
    struct ct_block_share share;

    if (remove_block(heap, call, calltap_call_site_data(call), &share) != NULL)
        memcpy(calltap_call_slot(call), &share, sizeof share);
}

/* With a size of 0, no block is no failure: the old one has been freed. */
static void after_reallocation(calltap_call *call, void *user)
{
    struct ct_heap *heap = user;
    const struct ct_allocator_site *site = calltap_call_site_data(call);
    struct ct_block_share old;

    memcpy(&old, calltap_call_slot(call), sizeof old);

    struct ct_heap_buffer *buffer =
        old.count != 0 ? ct_heap_buffer_of(heap, calltap_call_thread_state(call)) : NULL;

    if (buffer != NULL && (new_block_of(call, site) != 0 || size_of(call, site) == 0))
        ct_heap_subtract(heap, buffer, old);
    else if (buffer != NULL)
        ct_heap_put_back(heap, buffer, key_of(site, operand(call, site, CT_OPERAND_BLOCK)), old);
    if (heap->sample_bytes != 0)
        after_sampled_allocation(call, heap);
    else
        after_allocation(call, heap);
}

/* Nearly all calls have one of these two forms, for which the same code is compiled once more. */
static const struct ct_allocator_site like_malloc = {
    CT_ALLOCATES, .operands[CT_OPERAND_SIZE] = {0, sizeof(size_t)}};
static const struct ct_allocator_site like_free = {
    CT_FREES, .operands[CT_OPERAND_BLOCK] = {0, sizeof(void *)}};

static __attribute__((flatten)) void after_malloc(calltap_call *call, void *heap)
{
    allocate(heap, call, &like_malloc);
}

static __attribute__((flatten)) void after_sampled_malloc(calltap_call *call, void *heap)
{
    sample(heap, call, &like_malloc);
}

static __attribute__((flatten)) void before_free(calltap_call *call, void *heap)
{
    release(heap, call, &like_free);
}

static __attribute__((flatten)) void before_sampled_free(calltap_call *call, void *heap)
{
    if (ct_unlikely(may_have_block(heap, call, &like_free)))
        before_release(call, heap);
}

static void choose_callbacks(const struct ct_allocator_site *site, bool samples,
                             struct calltap_selection *selection)
{
    if (memcmp(site, &like_malloc, sizeof *site) == 0) {
        selection->epilogue = samples ? after_sampled_malloc : after_malloc;
    } else if (memcmp(site, &like_free, sizeof *site) == 0) {
        selection->prologue = samples ? before_sampled_free : before_free;
    } else if (site->form == CT_FREES) {
        selection->prologue = before_release;
    } else if (site->form == CT_REALLOCATES) {
        selection->prologue = before_reallocation;
        selection->epilogue = after_reallocation;
    } else {
        selection->epilogue = samples ? after_sampled_allocation : after_allocation;
    }
}

bool ct_heap_select(const calltap_site *site, struct calltap_selection *selection, void *user)
{
    struct ct_heap *heap = user;
    struct ct_allocator_site described;
    uint32_t id = calltap_site_id(site) % CT_HEAP_MAX_SITES;

    if (!ct_heap_site_describe(heap, site, true, &described))
        return false;
    if (selection->site_data == NULL)
        selection->site_data = calltap_selection_alloc(selection, sizeof described);
    if (selection->site_data == NULL)
        return false;
    memcpy(selection->site_data, &described, sizeof described);
    atomic_fetch_or(&heap->selected[id / CHAR_BIT], 1U << id % CHAR_BIT);
    choose_callbacks(&described, heap->sample_bytes != 0, selection);
    return true;
}
