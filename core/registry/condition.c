/*
 * A plug-in's option "where".
 *
 * The condition is compiled once for each site, and two callbacks of ours stand in for the
 * tracer's. A tracer gets both of its callbacks for a call, or neither. So where the condition is
 * known only at the end of the call, the prologue is put off until then, and runs just before the
 * epilogue.
 */
#include "core/registry/condition.h"

#include "base/expression.h"
#include "core/registry/dispatch.h"
#include "core/registry/error.h"
#include "core/registry/memory.h"
#include "core/registry/site.h"
#include "core/registry/tracer.h"

#include <time.h>

_Static_assert(CT_MAX_ENABLED <= 32, "a call has a bit for each tracer");

/* Stands for the condition at a site that it does not fit. */
static const struct ct_expression unfit;

static uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void hide(calltap_call *call, bool is_hidden)
{
    uint32_t bit = UINT32_C(1) << call->entry->index;

    call->hidden_from = is_hidden ? call->hidden_from | bit : call->hidden_from & ~bit;
}

static void test_at_begin(calltap_call *call, void *user)
{
    (void)user;
    hide(call, !ct_holds(call->entry->condition, call, 0));
    if (!ct_condition_hides(call))
        ct_dispatch_run_guarded(call, call->entry->guarded_prologue);
}

static void end_unless_hidden(calltap_call *call, void *user)
{
    (void)user;
    if (!ct_condition_hides(call))
        ct_dispatch_run_guarded(call, call->entry->guarded_epilogue);
}

static void put_off(calltap_call *call, void *user)
{
    (void)user;
    hide(call, true);
    call->began_ns = now_ns();
}

static void test_at_end(calltap_call *call, void *user)
{
    const struct ct_entry *entry = call->entry;
    bool is_timed = entry->condition->traits & CT_TRAIT_TIMED;

    (void)user;
    call->delay_ns = is_timed ? now_ns() - call->began_ns : 0;
    if (!ct_holds(entry->condition, call, call->delay_ns))
        return;
    if (!is_timed)
        call->delay_ns = now_ns() - call->began_ns;
    hide(call, false);
    ct_dispatch_run_guarded(call, entry->guarded_prologue);
    ct_dispatch_run_guarded(call, entry->guarded_epilogue);
}

uint64_t calltap_call_delay_ns(const calltap_call *call)
{
    const struct ct_expression *condition = call == NULL ? NULL : call->entry->condition;

    return condition != NULL && condition->traits & CT_TRAIT_LATE ? call->delay_ns : 0;
}

static void *allocate(void *unused, size_t size)
{
    (void)unused;
    return ct_alloc(size);
}

static const struct ct_expression *compile(const char *text, const calltap_site *site)
{
    struct ct_compilation job = {.text = ct_span_of(text),
                                 .purpose = CT_PURPOSE_CONDITION,
                                 .site = site,
                                 .allocate = allocate};

    return ct_expression_compile(&job) ? job.expression : &unfit;
}

int ct_condition_apply(const calltap_site *site, struct ct_entry *entry)
{
    calltap_tracer *tracer = entry->tracer;

    if (!ct_site_table_reserve(&tracer->conditions, site->id))
        return ct_fail_memory("a condition");

    void **known = &tracer->conditions.items[site->id];

    *known = *known ?: (void *)compile(tracer->condition, site);
    if (*known == NULL || *known == &unfit)
        return *known == NULL ? ct_fail_memory("a condition") : 0;
    entry->condition = *known;
    entry->guarded_prologue = entry->prologue;
    entry->guarded_epilogue = entry->epilogue;
    entry->is_guarded_typed = entry->is_typed;
    entry->is_typed = false;

    bool is_late = entry->condition->traits & CT_TRAIT_LATE;

    entry->prologue.plain = is_late ? put_off : test_at_begin;
    entry->epilogue.plain = is_late ? test_at_end : end_unless_hidden;
    return 1;
}

void ct_conditions_free(calltap_tracer *tracer)
{
    for (size_t i = 0; i < tracer->conditions.count; i++) {
        if (tracer->conditions.items[i] != &unfit)
            ct_free(tracer->conditions.items[i]);
    }
    ct_free(tracer->conditions.items);
}
