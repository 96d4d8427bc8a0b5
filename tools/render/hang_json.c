/* The threads that were waiting for locks when a trace ended, as JSON. */
#include "tools/render/stacks.h"

static json_t *describe_use(const struct lock_use *use, const char *time_key)
{
    json_t *object = json_object();

    lock_add_identity_json(object, use->lock);
    json_object_set_new(object, "reading", json_boolean(use->open.is_reading));
    json_object_set_new(object, time_key, json_ns(use->open.ns));
    return object;
}

static json_t *describe_wait(const struct lock_use *wait)
{
    if (wait == NULL)
        return json_null();

    json_t *object = describe_use(wait, "wait_ns");

    json_object_set_new(object, "timeout", json_boolean(wait->open.has_timeout));
    json_object_set_new(object, "condition", json_boolean(wait->open.is_idle));
    json_object_set_new(object, "frames", stacks_frames_json(wait->stack));
    return object;
}

static json_t *describe_thread(const struct hung_thread *thread, uint32_t pid)
{
    json_t *holds = json_array();

    for (unsigned i = 0; i < thread->holds->len; i++)
        json_array_append_new(holds, describe_use(thread->holds->pdata[i], "hold_ns"));
    return json_pack("{s:o, s:o, s:o, s:b, s:o, s:o}", "pid", json_count(pid), "tid",
                     json_count(thread->tid), "thread_name", json_known_text(thread->name), "ended",
                     thread->has_ended, "holds", holds, "waits_for", describe_wait(thread->wait));
}

static json_t *describe_cycle(const GPtrArray *cycle, uint32_t pid)
{
    json_t *tids = json_array();

    for (unsigned i = 0; i < cycle->len; i++)
        json_array_append_new(tids, json_count(((const struct hung_thread *)cycle->pdata[i])->tid));
    return json_pack("{s:o, s:o}", "pid", json_count(pid), "tids", tids);
}

static void list_threads(struct json_list *list, const struct summary *summary)
{
    g_autoptr(GPtrArray) hangs = summary_hangs(summary);

    for (unsigned i = 0; i < hangs->len; i++) {
        const struct hang *hang = hangs->pdata[i];

        for (unsigned j = 0; j < hang->threads->len; j++)
            json_list_add(list, describe_thread(hang->threads->pdata[j], hang->process->pid));
    }
}

json_t *hangs_json(const struct summary *summary)
{
    g_autoptr(GPtrArray) hangs = summary_hangs(summary);

    if (hangs->len == 0)
        return json_null();

    json_t *cycles = json_array();

    for (unsigned i = 0; i < hangs->len; i++) {
        const struct hang *hang = hangs->pdata[i];

        for (unsigned j = 0; j < hang->cycles->len; j++)
            json_array_append_new(cycles,
                                  describe_cycle(hang->cycles->pdata[j], hang->process->pid));
    }
    return json_pack("{s:o, s:o}", "threads", json_list_later(list_threads, summary), "cycles",
                     cycles);
}
