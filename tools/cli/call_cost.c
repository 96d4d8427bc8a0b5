/*
 * Measuring what tracing adds to a call on this machine.
 *
 * The traced process cannot do that: other tracers would see its trial calls. So the command
 * records a little program of empty calls, in the same way as it is about to record the user's.
 * That program says how much longer its calls take, and its trace says how much of that lies in
 * their own durations. It takes some milliseconds, so the answer is kept for a minute.
 */
#include "tools/cli/call_cost.h"

#include "tools/analysis/totals.h"
#include "tools/cli/runtime_folder.h"
#include "tools/cli/wrappers.h"
#include "tools/read/open.h"
#include "tools/subprocess/subprocess.h"

#include <glib/gstdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    KEPT_SECONDS = 60,
    /* The mean is of those between this and its twin, so without interruptions. */
    FIRST_PERCENTILE = 10,
};

#define NO_COSTS "--call-cost=1/0/0/0/0/0/0/0/0/0/0/0/0"
#define TIMED_BATCH "300"
#define UNTIMED_BATCH "5000"

struct trial {
    double pace;
    double added_ns[CT_COST_CLASSES];
    double inside_ns[CT_COST_CLASSES];
};

/* Nothing that was meant for the user's program may reach ours. */
static GStrv clean_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    GStrv environment = g_environ_unsetenv(g_get_environ(), "LD_PRELOAD");

    for (char **name = names; *name != NULL; name++) {
        if (g_str_has_prefix(*name, "CALLTAP_") && strcmp(*name, "CALLTAP_RUNTIME_DIR") != 0 &&
            strcmp(*name, "CALLTAP_CLOCK") != 0)
            environment = g_environ_unsetenv(environment, *name);
    }
    return environment;
}

static GStrv command_for(struct cost_settings settings, const char *folder, const char *every)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *program = find_installed("calltap-cost");

    g_strv_builder_add_many(words, "/proc/self/exe", "record", NO_COSTS, "--name=cost", "-o",
                            folder, NULL);
    if (settings.modes != NULL)
        g_strv_builder_add_many(words, "-m", settings.modes, NULL);
    if (settings.stores_args)
        g_strv_builder_add(words, "--args");
    if (settings.times_some)
        g_strv_builder_add_many(words, "--time-every", every, NULL);
    if (settings.has_probes)
        g_strv_builder_add_many(words, "--probe=probe", "--prototype=long probe(long, long)", NULL);
    g_strv_builder_add_many(words, "--", program,
                            strcmp(every, "1") == 0 ? TIMED_BATCH : UNTIMED_BATCH, NULL);
    return g_strv_builder_end(words);
}

static double typical_ns(const struct totals *totals)
{
    double sum = 0;

    for (int percent = FIRST_PERCENTILE; percent < 100 - FIRST_PERCENTILE; percent++)
        sum += histogram_percentile(&totals->histogram, percent);
    return sum / (100 - 2 * FIRST_PERCENTILE);
}

static bool read_trial(const char *path, struct trial *trial)
{
    struct trace *trace = trace_open(path, NULL);

    if (trace == NULL)
        return false;
    for (unsigned i = 0; i < trace->threads->len; i++) {
        g_autoptr(GArray) all = totals_of_thread(trace, trace->threads->pdata[i]);

        for (unsigned j = 0; j < all->len; j++) {
            const struct totals *totals = &g_array_index(all, struct totals, j);

            if (site_has_duration(totals->site))
                trial->inside_ns[totals->site->cost_class] = typical_ns(totals);
        }
    }
    trial->pace = CLAMP(trace->pace, 1, UINT16_MAX);
    trace_close(trace);
    return true;
}

static bool run_trial(struct cost_settings settings, const char *folder, const char *every,
                      struct trial *trial)
{
    g_auto(GStrv) words = command_for(settings, folder, every);
    g_auto(GStrv) environment = clean_environment();
    g_autofree char *path = g_build_filename(folder, "cost" CT_TRACE_SUFFIX, NULL);
    int output = memfd_create("cost", MFD_CLOEXEC);
    char text[CT_COST_CLASSES * G_ASCII_DTOSTR_BUF_SIZE] = "";
    bool has_run = output >= 0 && subprocess_run(words, environment, output, true) == 0 &&
                   pread(output, text, sizeof text - 1, 0) > 0 && read_trial(path, trial);
    char *rest = text;

    for (int kind = 0; has_run && kind < CT_COST_CLASSES; kind++)
        trial->added_ns[kind] = g_ascii_strtod(rest, &rest);
    close(output);
    g_unlink(path);
    return has_run;
}

/* A call that is seldom timed takes longer for it, so the second trial knows the inside best. */
static char *measure(struct cost_settings settings, const char *folder)
{
    struct trial timed = {0};
    struct trial thinned = {0};

    if (!run_trial(settings, folder, "1", &timed) ||
        (settings.times_some && !run_trial(settings, folder, "auto", &thinned)))
        return NULL;

    GString *text = g_string_new(NULL);
    double scale = settings.times_some ? timed.pace / thinned.pace : 0;

    g_string_printf(text, "%.0f", timed.pace);
    for (int kind = 0; kind < CT_COST_CLASSES; kind++) {
        /* Then it is that of another provider, whose own work cannot be known. */
        int like = kind == CT_COST_PROBE && !settings.has_probes ? CT_COST_FUNCTION : kind;
        double inside = fmin(fmax(timed.inside_ns[like], thinned.inside_ns[like] * scale),
                             timed.added_ns[like]);

        g_string_append_printf(text, "/%u/%u/%u", ct_cost_of_ns(inside),
                               MAX(ct_cost_of_ns(timed.added_ns[like] - inside), 1),
                               ct_cost_of_ns(thinned.added_ns[like] * scale));
    }
    return g_string_free(text, FALSE);
}

char *call_cost_find(struct cost_settings settings)
{
    g_autofree char *parent = runtime_folder_make();
    g_autofree char *key = g_strdup_printf(
        "%s %s %s %s %d %d %d", PACKAGE_VERSION, g_get_host_name(), g_getenv("CALLTAP_CLOCK") ?: "",
        settings.modes ?: "", settings.stores_args, settings.times_some, settings.has_probes);
    g_autofree char *path = g_strdup_printf("%s/cost-%x", parent ?: "", g_str_hash(key));
    g_autofree char *folder = g_strconcat(path, "-XXXXXX", NULL);
    char *text = NULL;
    struct stat kept;

    if (parent == NULL)
        return NULL;
    if (stat(path, &kept) == 0 && labs(time(NULL) - kept.st_mtime) < KEPT_SECONDS &&
        g_file_get_contents(path, &text, NULL, NULL) && *text != '\0')
        return text;
    g_free(text);
    text = g_mkdtemp(folder) != NULL ? measure(settings, folder) : NULL;
    g_rmdir(folder);
    if (text != NULL)
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, S_IRUSR | S_IWUSR,
                                 NULL);
    return text;
}
