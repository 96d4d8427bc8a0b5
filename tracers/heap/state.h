/* What the parts of the tracer "heap" share. */
#ifndef CT_HEAP_STATE_H
#define CT_HEAP_STATE_H

#include "format/allocators.h"
#include "tracers/heap/blocks.h"
#include "tracers/heap/heap.h"
#include "tracers/heap/peak.h"
#include "tracers/heap/sampling.h"
#include "tracers/recorder/directory.h"

enum {
    CT_HEAP_MAX_SITES = 1 << 18, /* as many as the registry has */
};

struct ct_heap {
    struct ct_stack_tracer tracer;
    uint64_t sample_bytes;
    const char *allocators;
    bool program_has_malloc;
    struct ct_heap_record *record;
    _Atomic uint64_t peak_number;     /* these three change under the peak's lock */
    _Atomic uint64_t next_size_ticks; /* when the heap's size is to be noted again */
    _Atomic uint64_t slight_drift;
    struct ct_peak peak;
    struct ct_blocks blocks;
    struct ct_directory stacks;                             /* by their hashes */
    _Atomic uint8_t selected[CT_HEAP_MAX_SITES / CHAR_BIT]; /* a bit for each site */
};

struct ct_heap_buffer {
    struct ct_stack_buffer stacks;
    struct ct_heap_counts_record *counts;
    uint64_t recent_stack; /* with its record, or NULL */
    struct ct_heap_stack_record *recent;
    int64_t drift; /* what it has added to the heap since it looked at the clock */
    unsigned changes;
    struct ct_credit credit;
};

struct ct_heap_thread {
    struct ct_stack_buffer *buffer; /* or NULL, until it is needed */
    struct ct_byte_sampler sampler;
};

/* How to read the calls of one site. */
struct ct_allocator_site {
    uint8_t form;
    bool is_named; /* by the user */
    struct ct_operand {
        uint8_t index;
        uint8_t size; /* 0 if there is none */
    } operands[CT_OPERANDS];
};

/* sites.c: false if @site is no allocator's, or cannot be read, which @explains says. */
bool ct_heap_site_describe(const struct ct_heap *heap, const calltap_site *site, bool explains,
                           struct ct_allocator_site *described);

bool ct_heap_program_has_malloc(void);

/* callbacks.c */
calltap_selector ct_heap_select;

/* accounts.c. The thread's buffer, or NULL if there is no room for one. */
struct ct_heap_buffer *ct_heap_buffer_of(struct ct_heap *heap, struct ct_heap_thread *thread);

/* A new block of the calling thread's stack. */
void ct_heap_add(struct ct_heap *heap, struct ct_heap_buffer *buffer, uintptr_t address,
                 struct ct_weight weight);

/* For one that has been removed from the blocks: it is gone, or it is there after all. */
void ct_heap_subtract(struct ct_heap *heap, struct ct_heap_buffer *buffer,
                      struct ct_block_share share);
void ct_heap_put_back(struct ct_heap *heap, struct ct_heap_buffer *buffer, uintptr_t address,
                      struct ct_block_share share);

/* If that is due, or at the end. */
void ct_heap_note_size(struct ct_heap *heap, struct ct_stack_buffer *buffer, bool is_last);

#endif
