/* Saying where a layer that is compiled into a library does not give what the user asked for. */
#include "core/registry/layer_notices.h"

#include "core/registry/error.h"

#include <stdlib.h>
#include <string.h>

static bool has_had_layer;

static bool is_traced_by(const calltap_site *site, bool is_layers)
{
    const struct ct_gate *gate;

    cds_list_for_each_entry(gate, &site->gates, in_site) {
        if (gate->is_wrappers && gate->is_layers == is_layers)
            return true;
    }
    return false;
}

static bool has_name(const struct ct_gate *gate, const struct ct_gate *end, const char *name)
{
    while (gate != end && strcmp(gate->site->name, name) != 0)
        gate = gate->next_in_module;
    return gate != end;
}

/* A wrapper passes each call on to the layer, and their sites have the same names. */
static void explain_doubles(const struct ct_gate *latest, const struct ct_gate *earlier)
{
    const char *domain = latest->site->domain;

    for (const calltap_site *site = NULL; (site = ct_directory_next(site)) != NULL;) {
        if (strcmp(site->domain, domain) == 0 && is_traced_by(site, !latest->is_layers) &&
            has_name(latest, earlier, site->name)) {
            ct_notice("the calls of %.60s are traced twice, by a wrapper and by the library's own "
                      "layer; leave the wrapper out",
                      domain);
            return;
        }
    }
}

static void explain_nested(const char *domain)
{
    const char *nested = secure_getenv("CALLTAP_NESTED");

    if (nested != NULL && *nested == '1')
        ct_notice("--nested cannot show the calls of %.60s to itself, which do not pass its layer; "
                  "--probe 'LIBRARY:*_calltap_body' does",
                  domain);
}

void ct_layer_notices_add_layer(struct ct_gate *latest, const struct ct_gate *earlier)
{
    if (latest == earlier)
        return;
    for (struct ct_gate *gate = latest; gate != earlier; gate = gate->next_in_module)
        gate->is_layers = true;
    has_had_layer = true;
    explain_doubles(latest, earlier);
    explain_nested(latest->site->domain);
}

void ct_layer_notices_add_wrapper(const struct ct_gate *latest, const struct ct_gate *earlier)
{
    if (has_had_layer && latest != earlier && latest->is_wrappers)
        explain_doubles(latest, earlier);
}
