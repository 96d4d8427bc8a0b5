/*
 * Probing a module by its plan, before any of its code has run.
 *
 * The patches stay for as long as the module does. Listeners come and go by a flag that each stub
 * tests, so code is never changed under a running thread.
 */
#include "probe/planned.h"

#include "base/pages.h"
#include "probe/module_plan.h"
#include "probe/protection.h"
#include "probe/stub_area.h"

#include <stdio.h>

/* Never freed, since open calls point at its probes. The same file gets it again. */
struct ct_planned {
    struct ct_planned *next;
    uint64_t key;
    uint32_t probe_count;
    size_t move_count;
    calltap_provider *provider; /* NULL while no module has it */
    struct ct_stub_area area;
    const char *notice;
    char notice_text[CT_PLAN_NOTICE_SIZE];
    struct ct_probe probes[]; /* then their moves */
};

/* Under the loader's lock. */
static struct ct_planned *all_planned;

static size_t count_moves(const struct ct_plan *plan)
{
    struct ct_signature signature;
    size_t count = 0;

    for (uint32_t i = 0; i < plan->header->function_count; i++) {
        ct_plan_get_signature(plan, &plan->functions[i], &signature);

        int moves = ct_probe_count_moves(&signature);

        count += moves > 0 ? moves : 0;
    }
    return count;
}

static struct ct_planned *find_or_make(const struct ct_plan *plan)
{
    uint32_t probe_count = plan->header->function_count;
    size_t move_count = count_moves(plan);
    struct ct_planned *planned = all_planned;

    for (; planned != NULL; planned = planned->next) {
        if (planned->provider == NULL && planned->key == plan->header->key &&
            planned->probe_count == probe_count && planned->move_count == move_count)
            return planned;
    }
    planned = ct_pages_map(sizeof *planned + probe_count * sizeof(struct ct_probe) +
                           move_count * sizeof(struct ct_move));
    if (planned == NULL)
        return NULL;
    planned->next = all_planned;
    planned->key = plan->header->key;
    planned->probe_count = probe_count;
    planned->move_count = move_count;
    all_planned = planned;
    return planned;
}

/* Return NULL, with where the patch is to jump in *@stub; or why it cannot be probed. */
static const char *make_stub(const struct ct_module_plan *job,
                             const struct ct_plan_function *function, struct ct_stub_area *area,
                             struct ct_probe *probe, uintptr_t *stub)
{
    const char *cause = ct_module_plan_check_code(job, function);

    if (cause != NULL)
        return cause;
    probe->vectors = job->plan.header->vectors;
    probe->loops_to_entry = function->flags & CT_FUNCTION_LOOPS_TO_ENTRY;
    *stub = ct_stub_area_add(area, probe)->start;
    return ct_relocate(&area->code, function->patch.bytes, function->patch.length,
                       ct_module_plan_address(job, function), NULL);
}

static void activate(struct ct_module_plan *job, struct ct_planned *planned, const uintptr_t *stubs)
{
    struct ct_move *moves = (struct ct_move *)&planned->probes[planned->probe_count];
    struct ct_signature signature;

    for (uint32_t i = 0; i < planned->probe_count; i++) {
        const struct ct_plan_function *function = &job->plan.functions[i];

        if (stubs[i] == 0)
            continue;

        const struct ct_probe_description description =
            ct_module_plan_describe(job, function, &signature);
        int move_count = ct_probe_count_moves(&signature);

        planned->probes[i].moves = moves;
        if (move_count < 0)
            ct_module_plan_fail(job, function, "the plan has its values in impossible places");
        else if (!ct_patch_write(&function->patch, ct_module_plan_address(job, function), stubs[i]))
            ct_module_plan_fail(job, function, "its stub is out of reach");
        else if (ct_probe_define(&planned->probes[i], planned->provider, &description) < 0)
            ct_module_plan_fail(job, function, calltap_last_error());
        moves += move_count > 0 ? move_count : 0;
    }
}

/* No patch is written until every stub can run: this very code may call the functions. */
static const char *patch_all(struct ct_module_plan *job, struct ct_planned *planned,
                             uintptr_t *stubs)
{
    struct ct_opened opened;

    if (!ct_stub_area_map(&planned->area, job->module, planned->probe_count))
        return "there is no free memory near enough to its code";
    for (uint32_t i = 0; i < planned->probe_count; i++) {
        const char *cause =
            make_stub(job, &job->plan.functions[i], &planned->area, &planned->probes[i], &stubs[i]);

        if (cause != NULL) {
            ct_module_plan_fail(job, &job->plan.functions[i], cause);
            stubs[i] = 0;
        }
    }
    if (ct_stub_area_seal(&planned->area) < 0 ||
        !ct_module_unprotect(job->module, CT_PART_CODE, &opened))
        return "the system does not let this process write code";
    activate(job, planned, stubs);
    ct_module_protect(&opened);
    return NULL;
}

/* Return NULL, or why nothing is probed. */
static const char *carry_out(struct ct_module_plan *job, struct ct_planned **out)
{
    const char *notice = job->plan.texts + job->plan.header->notice;
    size_t stubs_size = job->plan.header->function_count * sizeof(uintptr_t);

    if (stubs_size == 0) {
        calltap_notice(notice);
        return NULL;
    }

    struct ct_planned *planned = find_or_make(&job->plan);

    if (planned == NULL || ct_probe_create_provider(&planned->notice, &planned->provider) < 0)
        return "there is not enough memory";
    snprintf(planned->notice_text, sizeof planned->notice_text, "%s", notice);
    planned->notice = planned->notice_text;
    *out = planned;

    uintptr_t *stubs = ct_pages_map(stubs_size);
    const char *cause =
        stubs == NULL ? "there is not enough memory" : patch_all(job, planned, stubs);

    ct_pages_unmap(stubs, stubs_size);
    return cause;
}

struct ct_planned *ct_planned_install(const struct ct_module *module,
                                      const struct ct_request *request)
{
    struct ct_planned *planned = NULL;
    struct ct_module_plan job;

    if (ct_module_plan_open(&job, module, request))
        ct_module_plan_close(&job, carry_out(&job, &planned));
    return planned;
}

bool ct_planned_has_patch(const struct ct_planned *planned, uintptr_t address)
{
    struct calltap_private_instruction jump;

    for (int jumps = 0; planned != NULL && jumps < 2; jumps++, address = jump.target) {
        if (!calltap_private_decode((const uint8_t *)address, CALLTAP_PRIVATE_LONG_JUMP, address,
                                    &jump) ||
            jump.flow != CALLTAP_PRIVATE_JUMPS || jump.target == 0)
            return false;
        if (jump.target - (uintptr_t)planned->area.entry < planned->area.size)
            return true;
        if (jump.length != CALLTAP_PRIVATE_SHORT_JUMP)
            return false;
    }
    return false;
}

void ct_planned_forget(struct ct_planned *planned)
{
    if (planned == NULL)
        return;
    calltap_provider_destroy(planned->provider);
    planned->provider = NULL;
    ct_stub_area_unmap(&planned->area);
}
