/* A tracer's subscriptions, and the callback pair that they give a site. */
#include "core/registry/subscription.h"

#include "base/filter.h"
#include "core/registry/condition.h"
#include "core/registry/error.h"
#include "core/registry/memory.h"
#include "core/registry/table.h"
#include "core/registry/tracer.h"

#include <errno.h>
#include <string.h>

enum form {
    FORM_FILTER,
    FORM_SELECTOR,
    FORM_TABLES,
};

struct subscription {
    struct cds_list_head in_tracer;
    enum form form;
    calltap_callback *prologue;
    calltap_callback *epilogue;
    calltap_selector *selector;
    struct ct_table *tables[2]; /* by enum calltap_abi_half */
    char text[];                /* the filter, or the tables' domain */
};

/* Find or make the subscription, and make it the latest. Repeats thus take no more memory. */
static struct subscription *renew(calltap_tracer *tracer, enum form form, const char *text,
                                  calltap_selector *selector)
{
    struct subscription *subscription;

    cds_list_for_each_entry(subscription, &tracer->subscriptions, in_tracer) {
        if (subscription->form == form && subscription->selector == selector &&
            strcmp(subscription->text, text) == 0) {
            cds_list_move(&subscription->in_tracer, &tracer->subscriptions);
            return subscription;
        }
    }
    subscription = ct_alloc(sizeof *subscription + strlen(text) + 1);
    if (subscription != NULL) {
        subscription->form = form;
        subscription->selector = selector;
        memcpy(subscription->text, text, strlen(text) + 1);
        cds_list_add(&subscription->in_tracer, &tracer->subscriptions);
    }
    return subscription;
}

static int subscribe(calltap_tracer *tracer, const char *filter, calltap_callback *prologue,
                     calltap_callback *epilogue)
{
    int status = ct_filter_check(filter);

    if (status < 0)
        return status;

    struct subscription *subscription = renew(tracer, FORM_FILTER, filter, NULL);

    if (subscription == NULL)
        return ct_fail_memory("a subscription");
    subscription->prologue = prologue;
    subscription->epilogue = epilogue;
    return 0;
}

int calltap_tracer_subscribe(calltap_tracer *tracer, const char *filter, calltap_callback *prologue,
                             calltap_callback *epilogue)
{
    struct ct_guard guard;
    int status = ct_tracer_begin_change(tracer, &guard);

    if (status < 0)
        return status;
    return ct_guard_end(&guard, subscribe(tracer, filter ? filter : "*", prologue, epilogue));
}

int calltap_tracer_select(calltap_tracer *tracer, calltap_selector *selector)
{
    struct ct_guard guard;
    int status = ct_tracer_begin_change(tracer, &guard);

    if (status < 0)
        return status;
    if (selector == NULL)
        status = calltap_fail(-EINVAL, "the selector is NULL");
    else if (renew(tracer, FORM_SELECTOR, "", selector) == NULL)
        status = ct_fail_memory("a subscription");
    return ct_guard_end(&guard, status);
}

static int check_loaded_signatures(const calltap_tracer *tracer, const char *domain,
                                   const struct ct_table *table)
{
    for (calltap_site *site = ct_directory_next(NULL); site; site = ct_directory_next(site)) {
        ct_typed_callback *unused;

        if (calltap_site_is_loaded(site) && strcmp(site->domain, domain) == 0 &&
            ct_table_find(table, site, tracer->name, &unused) < 0)
            return -EPROTO;
    }
    return 0;
}

/* Takes over @table, also on failure. */
static int install_table(calltap_tracer *tracer, enum calltap_abi_half half, const char *domain,
                         struct ct_table *table)
{
    int status = check_loaded_signatures(tracer, domain, table);
    struct subscription *subscription =
        status < 0 ? NULL : renew(tracer, FORM_TABLES, domain, NULL);

    if (subscription == NULL) {
        ct_free(table);
        return status < 0 ? status : ct_fail_memory("a subscription");
    }
    ct_free(subscription->tables[half]);
    subscription->tables[half] = table;
    return 0;
}

int calltap_abi_set_table(calltap_tracer *tracer, enum calltap_abi_half half, const char *domain,
                          const struct calltap_abi_function *functions, const void *table,
                          size_t table_size)
{
    struct ct_guard guard;
    int status = ct_tracer_begin_change(tracer, &guard);

    if (status < 0)
        return status;

    struct ct_table *copy = ct_table_copy(functions, table, table == NULL ? 0 : table_size);

    if (copy == NULL)
        return ct_guard_end(&guard, ct_fail_memory("a callback table"));
    return ct_guard_end(&guard, install_table(tracer, half, domain, copy));
}

struct ct_site_memory {
    _Alignas(16) struct ct_site_memory *next;
};

/* What a selector is given. */
struct question {
    struct calltap_selection selection;
    calltap_tracer *tracer;
    bool is_out_of_memory;
};

void *calltap_selection_alloc(struct calltap_selection *selection, size_t size)
{
    struct question *question = (struct question *)selection;

    if (question == NULL)
        return NULL;

    struct ct_site_memory *memory = size > INT32_MAX ? NULL : ct_alloc(sizeof *memory + size);

    question->is_out_of_memory |= memory == NULL;
    if (memory == NULL)
        return NULL;
    memory->next = question->tracer->site_memory;
    question->tracer->site_memory = memory;
    return memory + 1;
}

bool ct_site_table_reserve(struct ct_site_table *table, uint32_t site_id)
{
    if (site_id < table->count)
        return true;

    size_t count = 2 * (size_t)ct_directory_count();
    void **grown = ct_alloc(count * sizeof *grown);

    if (grown == NULL)
        return false;
    if (table->items != NULL)
        memcpy(grown, table->items, table->count * sizeof *grown);
    ct_free(table->items);
    *table = (struct ct_site_table){grown, count};
    return true;
}

/* Each of these returns 1 with @entry filled if the subscription matches, 0, or an error. */

static int apply_selector(const struct subscription *subscription, const calltap_site *site,
                          struct ct_entry *entry)
{
    calltap_tracer *tracer = entry->tracer;

    if (!ct_site_table_reserve(&tracer->site_data, site->id))
        return ct_fail_memory("a selector's site data");

    struct question question = {.selection.site_data = tracer->site_data.items[site->id],
                                .tracer = tracer};
    bool is_chosen = subscription->selector(site, &question.selection, tracer->user);

    tracer->site_data.items[site->id] = question.selection.site_data;
    if (question.is_out_of_memory)
        return ct_fail_memory("a selector's site data");
    if (!is_chosen)
        return 0;
    entry->prologue.plain = question.selection.prologue;
    entry->epilogue.plain = question.selection.epilogue;
    entry->site_data = question.selection.site_data;
    return 1;
}

static int apply_filter(const struct subscription *subscription, const calltap_site *site,
                        struct ct_entry *entry)
{
    if (!ct_filter_selects(subscription->text, site->domain, site->name))
        return 0;
    entry->prologue.plain = subscription->prologue;
    entry->epilogue.plain = subscription->epilogue;
    return 1;
}

static int apply_tables(const struct subscription *subscription, const calltap_site *site,
                        struct ct_entry *entry)
{
    const char *name = entry->tracer->name;
    struct ct_table *const *tables = subscription->tables;

    if (strcmp(site->domain, subscription->text) != 0)
        return 0;
    if (ct_table_find(tables[CALLTAP_ABI_PROLOGUES], site, name, &entry->prologue.typed) < 0 ||
        ct_table_find(tables[CALLTAP_ABI_EPILOGUES], site, name, &entry->epilogue.typed) < 0)
        return -EPROTO;
    entry->is_typed = entry->prologue.typed != NULL || entry->epilogue.typed != NULL;
    return entry->is_typed;
}

static int apply(const struct subscription *subscription, const calltap_site *site,
                 struct ct_entry *entry)
{
    if (subscription->form == FORM_SELECTOR)
        return apply_selector(subscription, site, entry);
    if (subscription->form == FORM_FILTER)
        return apply_filter(subscription, site, entry);
    return apply_tables(subscription, site, entry);
}

int ct_subscriptions_resolve(calltap_tracer *tracer, const calltap_site *site,
                             struct ct_entry *entry)
{
    struct subscription *subscription;

    if (tracer->confinement != NULL &&
        !ct_filter_selects(tracer->confinement, site->domain, site->name))
        return 0;
    *entry = (struct ct_entry){.tracer = tracer, .user = tracer->user};
    cds_list_for_each_entry(subscription, &tracer->subscriptions, in_tracer) {
        int status = apply(subscription, site, entry);

        if (status < 0)
            return status;
        if (status > 0)
            break;
    }
    if (entry->prologue.plain == NULL &&
        (entry->epilogue.plain == NULL || !ct_site_has_duration(site)))
        return 0;
    return tracer->condition != NULL ? ct_condition_apply(site, entry) : 1;
}

void ct_subscriptions_free(calltap_tracer *tracer)
{
    struct subscription *subscription;
    struct subscription *next;

    cds_list_for_each_entry_safe(subscription, next, &tracer->subscriptions, in_tracer) {
        ct_free(subscription->tables[CALLTAP_ABI_PROLOGUES]);
        ct_free(subscription->tables[CALLTAP_ABI_EPILOGUES]);
        ct_free(subscription);
    }
    while (tracer->site_memory != NULL) {
        struct ct_site_memory *memory = tracer->site_memory;

        tracer->site_memory = memory->next;
        ct_free(memory);
    }
    ct_free(tracer->site_data.items);
    ct_conditions_free(tracer);
}
