/*
 * Probes that a command puts into a running process, and takes out again.
 *
 * A detour is a function's patch, its stub and its probe. The patch covers several instructions,
 * and a thread may stand between them. So the command writes it while it holds every thread, and
 * moves such a thread to the same instruction in the stub. Taking it out needs no command: the jump
 * is one instruction, and no thread stands within that.
 *
 * Nobody can tell when the last thread has left a stub, so a detour is never freed. The next
 * request for the same code and signature gets it again, and memory does not grow with the windows.
 */
#include "probe/detours.h"

#include "probe/module_plan.h"
#include "probe/protection.h"
#include "probe/stub_area.h"
#include "probe/threads.h"

#include <stdlib.h>

enum {
    BUCKET_BITS = 12,
    CACHE_LINE = 64,
    LONG_JUMP = CALLTAP_PRIVATE_LONG_JUMP,
};

struct detour {
    struct detour *next; /* in its bucket */
    uintptr_t address;
    uint64_t fingerprint;
    struct ct_patch patch;
    struct calltap_private_patch entry;
    struct calltap_private_patch padding; /* of size 0, if it needs none */
    uintptr_t stub;
    unsigned users;
    calltap_provider *provider;
    struct ct_probe probe;
    struct ct_move moves[];
};

/* Those of one request in one module, by the plan's order; some are NULL. */
struct ct_detours {
    struct ct_detours *next;
    const struct ct_request *request;
    size_t count;
    struct detour *items[];
};

static struct detour *buckets[1 << BUCKET_BITS];

static struct detour **bucket_of(uintptr_t address)
{
    return &buckets[ct_hash_word(address) >> (64 - BUCKET_BITS)];
}

static struct detour *find_in_use(uintptr_t address)
{
    struct detour *detour = *bucket_of(address);

    while (detour != NULL && (detour->address != address || detour->users == 0))
        detour = detour->next;
    return detour;
}

static struct detour *find_idle(uintptr_t address, uint64_t fingerprint)
{
    struct detour *detour = *bucket_of(address);

    while (detour != NULL && (detour->address != address || detour->fingerprint != fingerprint))
        detour = detour->next;
    return detour;
}

/* Of all that its stub and its probe are made of, which calls of an earlier window may still use.
 */
static uint64_t fingerprint_of(const struct ct_module_plan *job,
                               const struct ct_plan_function *function,
                               const struct ct_signature *signature)
{
    const uint32_t traits[] = {function->flags, signature->arg_count, job->plan.header->vectors};
    uint64_t hash = ct_hash(ct_hash(CT_HASH_START, &function->patch, sizeof function->patch),
                            traits, sizeof traits);

    for (unsigned i = 0; i < signature->arg_count + signature->has_result; i++) {
        const struct ct_passed_value *value = &signature->values[i];

        hash = ct_hash(hash, (const uint32_t[]){value->type, value->size}, 2 * sizeof(uint32_t));
        hash = ct_hash(hash, value->pieces, value->piece_count * sizeof *value->pieces);
    }
    return hash;
}

static bool is_written(const struct calltap_private_patch *patch)
{
    return patch->size > 0 && memcmp((const void *)patch->address, patch->bytes, patch->size) == 0;
}

static bool put_jumps(struct detour *detour)
{
    struct calltap_private_patch *to_stub =
        detour->patch.padding != 0 ? &detour->padding : &detour->entry;
    struct ct_code long_jump = {to_stub->bytes, detour->address + detour->patch.padding, 0};
    struct ct_code short_jump = {detour->entry.bytes, detour->address, 0};

    detour->entry.address = detour->address;
    detour->entry.moved_to[0] = 0;
    detour->entry.size = CALLTAP_PRIVATE_SHORT_JUMP;
    to_stub->address = long_jump.address;
    to_stub->size = LONG_JUMP;
    return ct_put_jump(&long_jump, detour->stub) &&
           (to_stub == &detour->entry || ct_put_short_jump(&short_jump, long_jump.address));
}

struct installing {
    struct ct_module_plan job;
    const struct ct_loaded *loaded;
    struct ct_detours *detours;
    struct ct_stub_area area; /* for the new ones */
    struct detour *made;      /* which no bucket has until their stubs can run */
};

static const char *make(struct installing *installing, const struct ct_plan_function *function,
                        const struct ct_signature *signature, struct detour **out)
{
    const struct ct_module_plan *job = &installing->job;
    size_t functions_left = job->plan.functions + job->plan.header->function_count - function;
    int move_count = ct_probe_count_moves(signature);

    if (move_count < 0)
        return "the plan has its values in impossible places";
    if (installing->area.entry == NULL &&
        !ct_stub_area_map(&installing->area, job->module, functions_left))
        return "there is no free memory near enough to its code";

    struct detour *detour = calloc(1, sizeof *detour + move_count * sizeof *detour->moves);

    if (detour == NULL)
        return "there is not enough memory";
    detour->address = ct_module_plan_address(job, function);
    detour->fingerprint = fingerprint_of(job, function, signature);
    detour->patch = function->patch;
    detour->probe.moves = detour->moves;
    detour->probe.vectors = job->plan.header->vectors;
    detour->probe.loops_to_entry = function->flags & CT_FUNCTION_LOOPS_TO_ENTRY;
    detour->stub = ct_stub_area_add(&installing->area, &detour->probe)->start;

    const char *cause = ct_relocate(&installing->area.code, detour->patch.bytes,
                                    detour->patch.length, detour->address, detour->entry.moved_to);

    if (cause == NULL && !put_jumps(detour))
        cause = "its stub is out of reach";

    if (cause != NULL) {
        free(detour);
        return cause;
    }
    detour->next = installing->made;
    *out = installing->made = detour;
    return NULL;
}

/* Return NULL, with *@out set unless the program was launched with this probe; or why not. */
static const char *find_or_make(struct installing *installing,
                                const struct ct_plan_function *function, struct detour **out)
{
    const struct ct_module_plan *job = &installing->job;
    const struct ct_patch *patch = &function->patch;
    uintptr_t address = ct_module_plan_address(job, function);
    const char *cause = ct_module_plan_check_place(job, function);
    struct ct_signature signature;

    if (cause != NULL || (*out = find_in_use(address)) != NULL ||
        ct_planned_has_patch(installing->loaded->planned, address))
        return cause;
    if ((cause = ct_module_plan_check_code(job, function)) != NULL)
        return cause;
    if (address % CACHE_LINE == CACHE_LINE - 1)
        return "it starts in the last byte of a cache line, where no patch could be taken out "
               "again";
    ct_plan_get_signature(&job->plan, function, &signature);

    struct detour *idle = find_idle(address, fingerprint_of(job, function, &signature));

    if (patch->padding != 0 && (idle == NULL || !is_written(&idle->padding)) &&
        memcmp((const void *)(address + patch->padding), patch->padding_bytes, LONG_JUMP) != 0)
        return "another probe has the padding that it needs";
    *out = idle;
    return idle != NULL ? NULL : make(installing, function, &signature, out);
}

static bool seal(struct installing *installing)
{
    bool is_sealed = installing->made != NULL && ct_stub_area_seal(&installing->area) == 0;
    bool has_failed = installing->made != NULL && !is_sealed;

    for (struct detour *detour; (detour = installing->made) != NULL;) {
        installing->made = detour->next;
        detour->next = *bucket_of(detour->address);
        if (is_sealed)
            *bucket_of(detour->address) = detour;
        else
            free(detour);
    }
    if (!is_sealed)
        ct_stub_area_unmap(&installing->area);
    return !has_failed;
}

/* Padding first, so that a patch never leads to where there is no jump yet. */
static const char *write_patches(const struct installing *installing,
                                 struct calltap_private_patch *patches)
{
    const struct ct_detours *detours = installing->detours;
    size_t count = 0;

    for (size_t i = 0; i < detours->count; i++) {
        const struct detour *detour = detours->items[i];

        if (detour == NULL || detour->users > 0)
            continue;
        if (detour->padding.size > 0)
            patches[count++] = detour->padding;
        patches[count++] = detour->entry;
    }
    if (!installing->loaded->is_fresh)
        return ct_threads_patch(detours->request->session, patches, count);
    for (size_t i = 0; i < count; i++)
        ct_rewrite_live(patches[i].address, patches[i].bytes, patches[i].size);
    return NULL;
}

/* One that fails here keeps its patch until it is removed, and is never armed. */
static void define(struct ct_module_plan *job, const struct ct_plan_function *function,
                   struct detour *detour)
{
    struct ct_signature signature;
    const struct ct_probe_description description =
        ct_module_plan_describe(job, function, &signature);

    if (ct_probe_create_provider(NULL, &detour->provider) < 0 ||
        ct_probe_define(&detour->probe, detour->provider, &description) < 0)
        ct_module_plan_fail(job, function, calltap_last_error());
}

/* The code must be writable even if the command writes it, since it is restored from here. */
static const char *activate(struct installing *installing)
{
    struct ct_opened opened;
    const struct ct_module *module = installing->job.module;
    struct ct_detours *detours = installing->detours;
    struct calltap_private_patch *patches = calloc(2 * detours->count, sizeof *patches);
    const char *cause = "the system does not let this process write code";

    if (seal(installing) && patches != NULL && ct_module_unprotect(module, CT_PART_CODE, &opened)) {
        cause = write_patches(installing, patches);
        ct_module_protect(&opened);
    } else {
        detours->count = 0;
    }
    free(patches);
    for (size_t i = 0; i < detours->count; i++) {
        struct detour *detour = detours->items[i];

        /* A later command tries again. */
        if (detour != NULL && detour->users == 0 && !is_written(&detour->entry) &&
            !is_written(&detour->padding))
            detours->items[i] = NULL;
        else if (detour != NULL && detour->users++ == 0 && is_written(&detour->entry))
            define(&installing->job, &installing->job.plan.functions[i], detour);
    }
    return cause;
}

static const char *install(struct installing *installing, struct ct_loaded *loaded,
                           const struct ct_request *request)
{
    const struct ct_plan *plan = &installing->job.plan;
    size_t count = plan->header->function_count;

    calltap_notice(plan->texts + plan->header->notice);
    if (count == 0)
        return NULL;
    installing->detours = calloc(1, sizeof(struct ct_detours) + count * sizeof(struct detour *));
    if (installing->detours == NULL)
        return "there is not enough memory";
    *installing->detours = (struct ct_detours){loaded->detours, request, count};
    for (size_t i = 0; i < count; i++) {
        const char *cause =
            find_or_make(installing, &plan->functions[i], &installing->detours->items[i]);

        if (cause != NULL)
            ct_module_plan_fail(&installing->job, &plan->functions[i], cause);
    }

    const char *cause = activate(installing);

    loaded->detours = installing->detours;
    return cause;
}

void ct_detours_install(struct ct_loaded *loaded, const struct ct_request *request)
{
    struct installing installing = {.loaded = loaded};

    if (ct_module_plan_open(&installing.job, &loaded->module, request))
        ct_module_plan_close(&installing.job, install(&installing, loaded, request));
}

/* Keep in @detours only those that have lost their last user. */
static void release(struct ct_detours *detours)
{
    size_t kept = 0;

    for (size_t i = 0; i < detours->count; i++) {
        struct detour *detour = detours->items[i];

        if (detour == NULL || --detour->users > 0)
            continue;
        if (detour->provider != NULL)
            calltap_provider_destroy(detour->provider);
        detour->provider = NULL;
        detours->items[kept++] = detour;
    }
    detours->count = kept;
}

/* A thread may have taken the short jump and not yet the long one. If in doubt, that stays. */
static void restore_padding(const struct ct_detours *detours, bool is_alone)
{
    struct calltap_private_patch *patches = calloc(detours->count + 1, sizeof *patches);
    size_t count = 0;

    for (size_t i = 0; patches != NULL && i < detours->count; i++) {
        const struct detour *detour = detours->items[i];

        if (!is_written(&detour->padding))
            continue;
        patches[count] = detour->padding;
        patches[count].moved_to[0] = detour->stub;
        memcpy(patches[count++].bytes, detour->patch.padding_bytes, LONG_JUMP);
    }
    if (count > 0 &&
        (is_alone || (ct_threads_patch(detours->request->session, patches, count) != NULL &&
                      ct_threads_await_progress()))) {
        for (size_t i = 0; i < count; i++)
            memcpy((void *)patches[i].address, patches[i].bytes, patches[i].size);
    }
    free(patches);
}

static void restore(const struct ct_module *module, const struct ct_detours *detours, bool is_alone)
{
    struct ct_opened opened;

    if (detours->count == 0 || !ct_module_unprotect(module, CT_PART_CODE, &opened))
        return;
    for (size_t i = 0; i < detours->count; i++) {
        const struct detour *detour = detours->items[i];

        if (is_written(&detour->entry))
            ct_rewrite_live(detour->address, detour->patch.bytes, detour->entry.size);
    }
    restore_padding(detours, is_alone);
    ct_module_protect(&opened);
}

void ct_detours_remove(struct ct_loaded *loaded, const struct ct_request *request, bool is_alone)
{
    struct ct_detours **link = &loaded->detours;

    while (*link != NULL && (*link)->request != request)
        link = &(*link)->next;

    struct ct_detours *detours = *link;

    if (detours == NULL)
        return;
    *link = detours->next;
    release(detours);
    restore(&loaded->module, detours, is_alone);
    free(detours);
}

void ct_detours_forget(struct ct_loaded *loaded)
{
    for (struct ct_detours *detours; (detours = loaded->detours) != NULL;) {
        loaded->detours = detours->next;
        release(detours);
        free(detours);
    }
}
