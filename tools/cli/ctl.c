/* calltap ctl */
#include "tools/cli/choices.h"
#include "tools/cli/ctl_status.h"
#include "tools/cli/endpoints.h"
#include "tools/cli/holders.h"
#include "tools/cli/probing.h"
#include "tools/cli/profiling.h"
#include "tools/cli/questions.h"
#include "tools/cli/specs.h"
#include "tools/cli/terminal.h"
#include "tools/cli/window.h"
#include "tools/render/text.h"

#include <calltap/detail/attach.h>
#include <calltap/detail/channel.h>

#include <string.h>
#include <unistd.h>

enum verb {
    STATUS,
    LOAD,
    ENABLE,
    DISABLE,
    UNLOAD,
    SEND,
    SNAPSHOT,
    RECORD,
    DETACH,
};

static const char *const verbs[] = {"status", "load",     "enable", "disable", "unload",
                                    "send",   "snapshot", "record", "detach",  NULL};

enum {
    DETACH_PAUSES = 5000,
    DETACH_PAUSE_US = 1000,
};

static char *format_name;
static char *duration;

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "For status: table (the default) or json",
     "FORMAT"},
    {"for", 0, 0, G_OPTION_ARG_FILENAME, &duration,
     "For record: how long; by default until an interrupt", "TIME"},
    G_OPTION_ENTRY_NULL,
};

/* Another runtime folder is another set of processes, as it is for the sockets. */
static bool has_our_folder(pid_t pid)
{
    const char *prefix = CALLTAP_CHANNEL_VARIABLE_ "=";
    gsize size = 0;
    g_autofree char *environment = proc_read(pid, "environ", &size);
    const char *folder = "";

    for (const char *setting = environment; setting < environment + size;
         setting += strlen(setting) + 1) {
        if (g_str_has_prefix(setting, prefix))
            folder = setting + strlen(prefix);
    }
    return strcmp(folder, g_getenv(CALLTAP_CHANNEL_VARIABLE_) ?: "") == 0;
}

static bool has_calltap(pid_t pid)
{
    g_autofree char *maps = proc_read(pid, "maps", NULL);

    return strstr(maps, "libcalltap.so") != NULL;
}

static GArray *find_processes(void)
{
    g_autoptr(GArray) residents = endpoints_find_all();
    GArray *pids = process_list_all();

    for (unsigned i = pids->len; i-- > 0;) {
        pid_t pid = g_array_index(pids, pid_t, i);
        bool is_listed = !proc_shares(pid, "exe") && has_our_folder(pid) && has_calltap(pid);

        for (unsigned j = 0; j < residents->len; j++)
            is_listed |= g_array_index(residents, pid_t, j) == pid;
        if (!is_listed)
            g_array_remove_index(pids, i);
    }
    return pids;
}

static int list_processes(void)
{
    static const struct column columns[] = {{"PID", false, 0}, {"COMMAND", true, 0}};
    g_autoptr(GArray) pids = find_processes();
    struct screen screen;

    if (pids->len == 0)
        return cli_say(
            STATUS_OK,
            "no process has calltap in it; 'calltap ctl PID load' and 'calltap run' put it in");
    terminal_prepare(&screen);

    struct grid *grid = grid_new(columns, G_N_ELEMENTS(columns));

    for (unsigned i = 0; i < pids->len; i++) {
        grid_add(grid, g_strdup_printf("%d", g_array_index(pids, pid_t, i)));
        grid_add(grid, command_of(g_array_index(pids, pid_t, i)));
    }
    grid_print(grid, &screen);
    return terminal_close(&screen, STATUS_OK);
}

static int show_status(struct channel *channel, bool is_json)
{
    g_autoptr(GPtrArray) lines = channel_ask(channel, "status", "");
    struct screen screen;

    if (lines == NULL)
        return STATUS_FAILED;
    terminal_prepare(&screen);
    (is_json ? status_print_json : status_print_table)(channel->pid, lines, &screen);
    return terminal_close(&screen, STATUS_OK);
}

static int send_command(struct channel *channel, char **words)
{
    g_autofree char *argument = channel_join((const char *const *)words);
    g_autoptr(GPtrArray) lines = channel_ask(channel, "send", argument);

    for (unsigned i = 0; lines != NULL && i < lines->len; i++) {
        char **fields = line_of_kind(lines->pdata[i], "text", 1);
        g_autofree char *printable = text_printable(fields != NULL ? fields[0] : "");

        puts(printable);
    }
    return lines == NULL ? STATUS_FAILED
                         : terminal_close(&(struct screen){.stream = stdout}, STATUS_OK);
}

/* The path is made absolute, since the process is in another folder than the person who types. */
static int take_snapshot(struct channel *channel)
{
    g_autofree char *path =
        profiling_output() != NULL ? g_canonicalize_filename(profiling_output(), NULL) : NULL;

    return send_command(channel, (char *[]){"profiler", "snapshot", path, NULL});
}

/* A plug-in declares its name, which is usually that of its file. */
static char *name_of_file(const char *text)
{
    char *name = g_strstrip(g_strdup(text));

    if (!g_str_has_suffix(name, ".so"))
        return name;
    name[strlen(name) - strlen(".so")] = '\0';
    return memmove(name, basename(name), strlen(basename(name)) + 1);
}

static int load(struct channel *channel, const char *given)
{
    g_autofree char *anchored = spec_anchor(given);
    g_autofree char *asked = questions_apply(anchored);
    g_autofree char *spec = choices_apply(asked);
    g_autofree char *file = spec_part(spec, NULL);
    g_autofree char *name = name_of_file(file ?: "");
    g_autoptr(GPtrArray) before = channel_ask(channel, "status", "");

    if (before == NULL || !attaching_start_plugin(channel, "load", spec))
        return STATUS_FAILED;
    for (unsigned i = 0; i < before->len; i++) {
        char **fields = line_of_kind(before->pdata[i], "tracer", 4);

        if (fields != NULL && strcmp(fields[2], name) == 0 && *fields[3] == '\0')
            return cli_say(STATUS_OK,
                           "'%s' was running already, and now runs once more; 'unload %s' takes "
                           "out the latest",
                           name, name);
    }
    return STATUS_OK;
}

static int carry_out(struct channel *channel, enum verb verb, char **operands, bool is_json)
{
    g_autofree char *name =
        verb == UNLOAD ? name_of_file(operands[0]) : g_strstrip(g_strdup(operands[0] ?: ""));

    switch (verb) {
    case STATUS:
        return show_status(channel, is_json);
    case LOAD:
        return load(channel, operands[0]);
    case SEND:
        return send_command(channel, operands);
    case SNAPSHOT:
        return take_snapshot(channel);
    default:
        return channel_tell(channel, verbs[verb], name, -1) ? STATUS_OK : STATUS_FAILED;
    }
}

/* Those of other commands end by themselves, once they are told. */
static int await_no_sessions(pid_t pid)
{
    const struct target process = {.pid = pid};

    for (int i = 0; i < DETACH_PAUSES; i++) {
        if (process_count_threads_named(&process, CALLTAP_ATTACH_THREAD_) == 0)
            return STATUS_OK;
        g_usleep(DETACH_PAUSE_US);
    }
    return cli_say(STATUS_FAILED,
                   "a thread of calltap's is still in process %d; it waits for a plug-in to drain, "
                   "or for a command that is stopped",
                   pid);
}

static int check_options(enum verb verb, char **operands)
{
    if (verb != RECORD && (duration != NULL || window_takes_children() || choices.plugins != NULL))
        return cli_say(STATUS_USAGE, "--for, --children and -p go with record");
    if (verb != RECORD && questions_are_asked() &&
        !(verb == LOAD && spec_writes_traces(operands[0])))
        return cli_say(
            STATUS_USAGE,
            "--group, --sum, --io, --heap and --locks go with record, and with 'load profiler'");
    if (verb != RECORD && verb != LOAD &&
        (choices.filter != NULL || choices_where() != NULL || choices_add_sites()))
        return cli_say(STATUS_USAGE, "-f, -w, --where and --probe go with load and record");
    if (verb != RECORD && verb != SNAPSHOT && profiling_output() != NULL)
        return cli_say(STATUS_USAGE,
                       "-o goes with record and snapshot; a plug-in takes NAME:output=FILE");
    return verb == RECORD ? STATUS_OK : profiling_check(true) ?: choices_check();
}

static int control(const char *pid_text, enum verb verb, char **operands)
{
    int format =
        cli_choose("--format", format_name ?: "table", (const char *[]){"table", "json", NULL});
    int status = format < 0 ? STATUS_USAGE : check_options(verb, operands);
    struct visit visit = {.samples = verb == LOAD && spec_samples(operands[0])};

    if (status != STATUS_OK || verb == RECORD)
        return status ?: window_record(pid_text, duration);

    pid_t pid = attaching_await_start(pid_text, &status);

    if (pid == 0)
        return status;
    if (verb != LOAD)
        visit.without_calltap = verb == DETACH
                                    ? "so there is nothing to take out"
                                    : "and so no tracers; 'load' and 'record' put some in";

    struct channel *channel = attaching_open(pid, &visit);

    if (channel == NULL)
        return verb == DETACH && visit.has_no_calltap ? STATUS_OK : visit.status;
    status = carry_out(channel, verb, operands, format == 1);
    channel_close(channel);
    return verb == DETACH && status == STATUS_OK ? await_no_sessions(pid) : status;
}

int command_ctl(char **argv)
{
    static const struct usage usage = {
        .operands = "[PID [VERB [NAME [WORD...]]]]",
        .summary =
            "Control a running process. Without a PID, list those that have calltap in them.\n\n"
            "  status                       Tracers, their states, and what holds a draining one\n"
            "  load PLUGIN[:KEY=VALUE,...]  Load and start a plug-in, with the sites of -w and "
            "--probe\n"
            "  enable NAME, disable NAME    Switch a tracer, or those of a plug-in\n"
            "  unload NAME                  Unload a plug-in, once it has drained\n"
            "  send PLUGIN WORD...          Give a plug-in a command, and print its answer\n"
            "  record [--for TIME] [-o DIR] Profile it for a while, with the options of record\n"
            "  snapshot [-o FILE]           Take a snapshot of its running profiler\n"
            "  detach                       Take out all that commands have put in",
        .examples = "Example:\n  calltap ctl 4242 load ./mine.so --probe handle_request\n  calltap "
                    "ctl 4242 detach\n",
    };
    g_auto(GStrv) words =
        cli_parse(argv, &usage, options, site_options, probing_options, plugin_options,
                  children_options, profiling_options, question_options, holder_options, NULL);

    if (words == NULL || words[0] == NULL)
        return words == NULL ? STATUS_USAGE : list_processes();

    int verb = cli_choose("the verb", words[1] ?: "status", verbs);
    bool takes_name = verb >= LOAD && verb <= UNLOAD;

    if (verb < 0)
        return STATUS_USAGE;
    if (verb == SEND && g_strv_length(words) < 4)
        return cli_say(STATUS_USAGE, "send takes a plug-in's name and at least one word");
    if (verb != SEND && words[1] != NULL && g_strv_length(words) != 2U + takes_name)
        return cli_say(STATUS_USAGE, "%s takes %s; see 'calltap ctl --help'", verbs[verb],
                       takes_name ? "one name" : "no name");
    return control(words[0], verb, words + MIN(g_strv_length(words), 2));
}
