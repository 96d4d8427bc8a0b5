/* A tracer of stack buffers from start to end, and across fork(). */
#include "tracers/recorder/stack_tracer.h"

#include "base/tasks.h"
#include "tracers/recorder/system.h"

#include <stdio.h>
#include <unistd.h>

enum {
    /* Inside the recorder: it sees the arguments and the result that the function itself has. */
    PRIORITY = -2000000,
    NOTICE_SIZE = 200,
};

void *ct_stack_tracer_new(const struct ct_stack_tracer_kind *kind, struct ct_recorder *recorder)
{
    struct ct_stack_tracer *tracer = ct_pages_map(kind->size);

    if (tracer == NULL)
        return NULL;
    tracer->kind = kind;
    tracer->recorder = recorder;
    tracer->buffers.buffer_size = kind->buffer_size;
    ct_recorder_keep(recorder);
    return tracer;
}

/* In @domain, or in any for NULL. */
static bool has_sites(const struct ct_stack_tracer *tracer, const char *domain)
{
    for (const calltap_site *site = NULL; (site = calltap_site_next(site)) != NULL;) {
        if ((domain == NULL || strcmp(calltap_site_domain(site), domain) == 0) &&
            tracer->kind->follows(tracer, site))
            return true;
    }
    return false;
}

static bool begin(struct ct_stack_tracer *tracer)
{
    tracer->buffers.store = tracer->recorder->store;

    struct ct_stack_buffer *buffer = ct_stack_buffer_take(&tracer->buffers);

    if (buffer == NULL || !tracer->kind->begin(tracer, buffer)) {
        ct_stack_buffers_forget(&tracer->buffers, false);
        return false;
    }
    ct_stack_buffer_give_back(buffer);
    return true;
}

static void tell(const struct ct_stack_tracer *tracer, const char *what, const char *end)
{
    char text[NOTICE_SIZE];

    snprintf(text, sizeof text, "the tracer '%s' %s%s", tracer->kind->name, what, end);
    calltap_notice(text);
}

static int note_enable(void *user)
{
    struct ct_stack_tracer *tracer = user;

    if (tracer->has_run)
        tell(tracer,
             "was off for a while, so what was given back meanwhile may still count as held", "");
    tracer->has_run = true;
    return 0;
}

static void continue_in_child(void *thread_state, void *user)
{
    struct ct_stack_tracer *tracer = user;
    struct ct_stack_buffer **own = thread_state;

    if (own != NULL && *own != NULL)
        ct_stack_buffer_give_back(*own);
    if (own != NULL)
        memset(own, 0, tracer->kind->thread_size);
    tracer->kind->forget(tracer);
    ct_stack_buffers_forget(&tracer->buffers, true);
    if (!tracer->recorder->is_finished)
        begin(tracer);
}

static void end_thread(void *thread_state, void *user)
{
    struct ct_stack_tracer *tracer = user;
    struct ct_stack_buffer *buffer = *(struct ct_stack_buffer **)thread_state;

    if (buffer == NULL)
        return;
    if (tracer->kind->end_thread != NULL && !tracer->recorder->is_finished)
        tracer->kind->end_thread(tracer, buffer);
    ct_stack_buffer_give_back(buffer);
}

int ct_stack_tracer_start(struct ct_stack_tracer *tracer)
{
    const struct ct_stack_tracer_kind *kind = tracer->kind;
    const struct calltap_hooks hooks = {
        .size = sizeof hooks, .enable = note_enable, .fork_child = continue_in_child};

    /* A plug-in that starts with the program does so on its thread, and before any wrapper. */
    tracer->began_late =
        ct_task_is_own(gettid()) || (kind->wrapper != NULL && has_sites(tracer, kind->wrapper));
    if (!begin(tracer))
        return calltap_fail(-ENOMEM, "there is no room for the tracer '%s'", kind->name);
    return calltap_tracer_create(kind->name, tracer, &tracer->tracer)
               ?: calltap_tracer_ignore_filter(tracer->tracer)
               ?: calltap_tracer_set_priority(tracer->tracer, PRIORITY)
               ?: calltap_tracer_set_thread_state(tracer->tracer, kind->thread_size, end_thread)
               ?: calltap_tracer_set_hooks(tracer->tracer, &hooks)
               ?: calltap_tracer_set_left_hook(tracer->tracer, kind->left)
               ?: calltap_tracer_select(tracer->tracer, kind->select);
}

int ct_stack_tracer_enable(struct ct_stack_tracer *tracer)
{
    return tracer == NULL ? 0 : calltap_tracer_enable(tracer->tracer);
}

int ct_stack_tracer_disable(struct ct_stack_tracer *tracer)
{
    return tracer == NULL ? 0 : calltap_tracer_disable(tracer->tracer);
}

bool ct_stack_tracer_follows(const struct ct_stack_tracer *tracer, const calltap_site *site)
{
    return tracer != NULL && tracer->kind->follows(tracer, site);
}

void ct_stack_tracer_complete(struct ct_stack_tracer *tracer)
{
    if (tracer == NULL || tracer->buffers.store == NULL || tracer->recorder->is_finished)
        return;
    if (tracer->buffers.store != tracer->recorder->store) {
        tell(tracer, "lost its figures when the trace was truncated", "");
        return;
    }

    if (!has_sites(tracer, NULL) && tracer->kind->wrapper != NULL)
        tell(tracer, "has found no site; it needs -w ", tracer->kind->wrapper);
    else if (!has_sites(tracer, NULL))
        tell(tracer, "has found no site; it needs the probes that 'calltap record' adds", "");

    struct ct_stack_buffer *buffer = ct_stack_buffer_take(&tracer->buffers);

    if (buffer != NULL)
        tracer->kind->complete(tracer, buffer);
}

static void free_tracer(void *user)
{
    struct ct_stack_tracer *tracer = user;
    struct ct_recorder *recorder = tracer->recorder;

    tracer->kind->forget(tracer);
    ct_stack_buffers_forget(&tracer->buffers, false);
    ct_pages_unmap(tracer, tracer->kind->size);
    ct_recorder_let_go(recorder);
}

void ct_stack_tracer_retire(struct ct_stack_tracer *tracer)
{
    if (tracer != NULL && tracer->tracer != NULL)
        calltap_tracer_destroy_later(tracer->tracer, free_tracer);
    else if (tracer != NULL)
        free_tracer(tracer);
}
