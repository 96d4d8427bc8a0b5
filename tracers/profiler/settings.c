/* The profiler's options, parsed. */
#include "tracers/profiler/settings.h"

#include "tracers/tracefile/layout.h"
#include "tracers/tracefile/system.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

const struct calltap_option ct_profiler_options[] = {
    {"output", NULL, "The folder for traces; by default a new calltap-DATE-TIME"},
    {"mode", "accum", "What to record: accum"},
    {NULL, NULL, NULL},
};

static int parse_modes(const char *text, unsigned *modes)
{
    if (strcasecmp(text, "accum") != 0)
        return calltap_fail(-EINVAL, "there is no mode '%s'; the modes are: accum", text);
    *modes = CT_MODE_ACCUM;
    return 0;
}

static int parse_folder(const char *text, char folder[PATH_MAX])
{
    char here[PATH_MAX] = "";
    char dated[sizeof "calltap-YYYYMMDD-HHMMSS"];

    if (text == NULL) {
        time_t now = time(NULL);
        struct tm local;

        strftime(dated, sizeof dated, "calltap-%Y%m%d-%H%M%S", localtime_r(&now, &local));
        text = dated;
    }
    if (*text != '/' && getcwd(here, sizeof here) == NULL)
        return calltap_fail(-errno, "cannot find the current folder: %s", ct_error_text(errno));
    if (snprintf(folder, PATH_MAX, "%s%s%s", here, *text == '/' ? "" : "/", text) >= PATH_MAX)
        return calltap_fail(-ENAMETOOLONG, "the path of the output folder is too long");
    return 0;
}

int ct_settings_parse(const calltap_plugin *plugin, struct ct_settings *settings)
{
    int status = parse_modes(calltap_plugin_option(plugin, "mode"), &settings->modes);

    if (status == 0)
        status = parse_folder(calltap_plugin_option(plugin, "output"), settings->folder);
    return status;
}
