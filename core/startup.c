/* Starting the plug-ins that the environment names, and stopping plug-ins at exit. */
#include "core/control.h"
#include "core/explain.h"
#include "core/filter.h"
#include "core/plugin.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

static void load_one(struct ct_span item, const char *filter)
{
    char *spec = strndup(item.start, ct_span_length(item));

    if (spec == NULL)
        calltap_warn("CALLTAP_PLUGINS: out of memory");
    else if (ct_plugin_load(spec, filter, NULL) < 0)
        calltap_warn("%s", calltap_last_error());
    free(spec);
}

static void load_from_environment(void)
{
    struct ct_span list = ct_span_of(secure_getenv("CALLTAP_PLUGINS") ?: "");
    const char *filter = secure_getenv("CALLTAP_FILTER") ?: "";
    struct ct_span item;

    if (ct_span_length(ct_span_trim(list)) == 0)
        return;
    if (ct_span_length(ct_span_trim(ct_span_of(filter))) == 0) {
        filter = NULL;
    } else if (ct_filter_check(filter) < 0) {
        calltap_warn("CALLTAP_FILTER: %s; no plug-in was loaded", calltap_last_error());
        return;
    }
    while (ct_span_next(&list, ";\n", &item))
        load_one(item, filter);
}

__attribute__((constructor)) static void start_up(void)
{
    struct ct_control control;

    ct_control_begin_quietly(&control);
    load_from_environment();
    ct_control_end_quietly(&control);
}

/* The registry itself stays: calls still arrive from late destructors and from live threads. */
__attribute__((destructor)) static void shut_down(void)
{
    ct_plugins_stop_at_exit(NULL);
    ct_explain_silence();
}
