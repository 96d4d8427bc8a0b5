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

static __attribute__((noinline)) void allocate(struct ct_heap *heap, calltap_call *call)
{
    const struct ct_allocator_site *site = calltap_call_site_data(call);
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

static void after_allocation(calltap_call *call, void *heap)
{
    allocate(heap, call);
}

static void after_sampled_allocation(calltap_call *call, void *user)
{
    struct ct_heap *heap = user;
    const struct ct_allocator_site *site = calltap_call_site_data(call);
    struct ct_heap_thread *thread = calltap_call_thread_state(call);

    if (ct_unlikely(thread == NULL || new_block_of(call, site) == 0 ||
                    !ct_sampler_passes(&thread->sampler, heap->sample_bytes, size_of(call, site))))
        allocate(heap, call);
}

/*
 * Remove the block that @call is given. Return its key, or 0. A block of the user's allocator may
 * go to free(), as one of xmalloc() does.
 */
static uintptr_t remove_block(struct ct_heap *heap, calltap_call *call,
                              struct ct_heap_buffer *buffer, struct ct_block_share *share)
{
    const struct ct_allocator_site *site = calltap_call_site_data(call);
    uintptr_t key = key_of(site, operand(call, site, CT_OPERAND_BLOCK));

    if (buffer == NULL || calltap_call_outcome(call) == CALLTAP_OUTCOME_SKIPPED)
        return 0;
    if (ct_blocks_remove(&heap->blocks, key, share))
        return key;
    if (heap->allocators != NULL && !site->is_named &&
        ct_blocks_remove(&heap->blocks, key ^ NAMED_MARK, share))
        return key ^ NAMED_MARK;
    if (heap->sample_bytes == 0 && !is_nested(heap, call))
        buffer->counts->unknown_frees++;
    return 0;
}

CT_ALWAYS_INLINE bool may_have_block(struct ct_heap *heap, calltap_call *call)
{
    uintptr_t block = operand(call, calltap_call_site_data(call), CT_OPERAND_BLOCK);

    return block != 0 && (heap->sample_bytes == 0 || ct_blocks_may_have(&heap->blocks, block));
}

static __attribute__((noinline)) void release(struct ct_heap *heap, calltap_call *call)
{
    struct ct_heap_buffer *buffer = ct_heap_buffer_of(heap, calltap_call_thread_state(call));
    struct ct_block_share share;

    if (remove_block(heap, call, buffer, &share) != 0)
        ct_heap_subtract(heap, buffer, share);
}

static void before_free(calltap_call *call, void *heap)
{
    if (may_have_block(heap, call))
        release(heap, call);
}

static void before_reallocation(calltap_call *call, void *heap)
{
    struct ct_block_share share;

    if (may_have_block(heap, call) &&
        remove_block(heap, call, ct_heap_buffer_of(heap, calltap_call_thread_state(call)), &share))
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
        allocate(heap, call);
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
    if (described.form == CT_FREES) {
        selection->prologue = before_free;
    } else if (described.form == CT_REALLOCATES) {
        selection->prologue = before_reallocation;
        selection->epilogue = after_reallocation;
    } else {
        selection->epilogue = heap->sample_bytes != 0 ? after_sampled_allocation : after_allocation;
    }
    return true;
}
