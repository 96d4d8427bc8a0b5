/*
 * Refusing a plug-in's expressions when no site has what they name.
 *
 * Plug-ins start before the sites of a launched program exist. So there the check waits until the
 * constructors of all libraries have run, and for a program with sites of its own, until it has
 * registered those. It is left out while more sites are expected.
 */
#include "base/expression.h"
#include "base/filter.h"
#include "core/plugin/explain.h"
#include "core/plugin/plugin.h"
#include "core/registry/module.h"
#include "core/registry/optional.h"

#include <calltap/detail/preload.h>

#include <stdlib.h>
#include <string.h>

bool ct_option_holds_expressions(const struct calltap_typed_option *typed, enum ct_purpose *purpose)
{
    *purpose = (enum ct_purpose)((int)typed->type - CT_OPTION_KEYS);
    return (int)typed->type >= CT_OPTION_KEYS && (int)typed->type <= CT_OPTION_CONDITION;
}

bool ct_filter_awaits_sites(const char *filter)
{
    struct ct_span rest = ct_span_of(filter ?: "");
    bool awaits_any = false;

    for (struct ct_span term; !awaits_any && ct_filter_next_term(&rest, &term);) {
        awaits_any = *term.start != '!';
        for (const calltap_site *site = NULL;
             awaits_any && (site = calltap_site_next(site)) != NULL;)
            awaits_any =
                !calltap_site_is_loaded(site) || !ct_term_matches(term, site->domain, site->name);
    }
    return awaits_any;
}

static int check_names(const calltap_plugin *plugin)
{
    const char *sites = plugin->filter ?: "*";
    const struct calltap_typed_option *typed = plugin->features.typed_options;
    enum ct_purpose purpose;
    unsigned traits = 0;
    int status = plugin->condition == NULL
                     ? 0
                     : ct_expressions_check(CT_CONDITION_KEY, plugin->condition,
                                            CT_PURPOSE_CONDITION, sites, &traits);

    for (; status == 0 && typed != NULL && typed->name != NULL; typed++) {
        const char *text = calltap_plugin_option(plugin, typed->name);

        if (text != NULL && ct_option_holds_expressions(typed, &purpose))
            status = ct_expressions_check(typed->name, text, purpose, sites, &traits);
    }
    return status;
}

int ct_plugin_check_names(const calltap_plugin *plugin)
{
    return ct_filter_awaits_sites(plugin->filter) ? 0 : check_names(plugin);
}

static int check_all(bool is_last_chance)
{
    struct ct_guard guard;
    calltap_plugin *plugin;
    int status = 0;

    if (ct_guard_begin_unasked(&guard) < 0)
        return 0;
    cds_list_for_each_entry(plugin, &ct_started_plugins, in_started) {
        if (status == 0)
            status = is_last_chance ? check_names(plugin) : ct_plugin_check_names(plugin);
    }
    ct_guard_end_without_jobs(&guard);
    if (status < 0)
        calltap_warn("%s", calltap_last_error());
    return status;
}

bool ct_explain_expressions(void)
{
    return check_all(true) < 0;
}

static void (*on_refusal)(void);

static void refuse_if_wrong(void)
{
    const int usage_error = 2;

    if (!ct_filter_awaits_sites(secure_getenv("CALLTAP_PROBE")) && check_all(false) < 0) {
        on_refusal();
        _Exit(usage_error);
    }
}

void calltap_private_libraries_started(bool program_has_sites, void (*before_refusal)(void))
{
    if (!ct_is_launched())
        return;
    on_refusal = before_refusal;
    if (program_has_sites || ct_optional_is_in_program())
        ct_module_await_program(refuse_if_wrong);
    else
        refuse_if_wrong();
}
