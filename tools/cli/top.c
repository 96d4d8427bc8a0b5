/* calltap top: a leased profiler in accum mode, whose traces are read again and again. */
#include "tools/analysis/notes.h"
#include "tools/cli/choices.h"
#include "tools/cli/probing.h"
#include "tools/cli/profiling.h"
#include "tools/cli/questions.h"
#include "tools/cli/specs.h"
#include "tools/cli/terminal.h"
#include "tools/cli/window.h"
#include "tools/read/native.h"
#include "tools/read/open.h"
#include "tools/render/heading.h"
#include "tools/render/rates.h"
#include "tools/render/text.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define SORT_LETTERS "ct59mebn" /* in the order of rate_keys */
#define ENTER_FULL_SCREEN "\033[?1049h\033[?25l"
#define LEAVE_FULL_SCREEN "\033[?25h\033[?1049l"
#define CLEAR_SCREEN "\033[H\033[J"

enum {
    OTHER_LINES = 5,
};

static char *interval;
static char *sort_name;
static char *frame_limit;

static const GOptionEntry options[] = {
    {"interval", 'd', 0, G_OPTION_ARG_FILENAME, &interval, "The time between updates (1s)", "TIME"},
    {"sort", 's', 0, G_OPTION_ARG_FILENAME, &sort_name,
     "count, total (the default), p50, p99, max, errors, bytes or name", "KEY"},
    {"iterations", 'n', 0, G_OPTION_ARG_FILENAME, &frame_limit, "End after this many updates", "N"},
    G_OPTION_ENTRY_NULL,
};

struct watch {
    struct window *window;
    char *folder;
    bool is_interactive;
    int key;
    double interval_ns;
    uint64_t frames_left;
    double ns_per_tick;
    struct summary *earlier;
    struct summary *later;
    gint64 later_time;
    double seconds;
};

/* On a resident channel the process has made its trace itself, and its children have others there.
 */
static GPtrArray *list_traces(const struct watch *watch)
{
    GPtrArray *paths =
        g_ptr_array_copy(attaching_services()->traces, (GCopyFunc)(void (*)(void))g_strdup, NULL);

    if (paths->len == 0)
        g_ptr_array_add(paths,
                        g_strdup_printf("%s/%d.calltap", watch->folder, window_pid(watch->window)));
    return paths;
}

/* A child may not have begun to write its own yet. */
static bool read_again(struct watch *watch)
{
    g_autoptr(GPtrArray) paths = list_traces(watch);
    gint64 now = g_get_monotonic_time();

    if (watch->earlier != NULL)
        summary_free(watch->earlier);
    watch->earlier = watch->later;
    watch->later = summary_new(&(struct summary_options){0});
    watch->seconds = (double)(now - watch->later_time) / G_USEC_PER_SEC;
    watch->later_time = now;
    for (unsigned i = 0; i < paths->len; i++) {
        GError *error = NULL;
        struct trace *trace = trace_open(paths->pdata[i], i == 0 ? &error : NULL);

        if (error != NULL)
            return cli_fail(error) == STATUS_OK;
        if (trace == NULL)
            continue;
        native_fix_clock(trace, &watch->ns_per_tick);
        summary_add(watch->later, trace);
        trace_close(trace);
    }
    return true;
}

static unsigned room_for_rows(const struct watch *watch, unsigned height)
{
    g_autoptr(GPtrArray) losses = losses_lines(&watch->later->losses);
    g_autoptr(GPtrArray) notes = notes_of(watch->later->processes);
    unsigned taken = OTHER_LINES + losses->len + (losses->len > 0) + notes->len + (notes->len > 0);

    if (!watch->is_interactive || height == 0)
        return G_MAXUINT;
    return MAX(height, taken + 1) - taken;
}

static void draw(const struct watch *watch)
{
    pid_t pid = window_pid(watch->window);
    g_autofree char *command = command_of(pid);
    g_autofree char *title = window_takes_children()
                                 ? g_strdup_printf("pid %d and children, %u in all: %s", pid,
                                                   window_size(watch->window), command)
                                 : g_strdup_printf("pid %d: %s", pid, command);
    struct winsize size = {0};
    struct screen screen;

    terminal_prepare(&screen);
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);

    g_autofree char *shown = text_shorten(title, screen.width ?: G_MAXUINT);

    printf("%s%s\n", watch->is_interactive ? CLEAR_SCREEN : "", shown);
    if (watch->is_interactive)
        screen_print(
            &screen, STYLE_DIM,
            "by %s | c calls, t time, 5 p50, 9 p99, m max, e errors, b bytes, n name, q\n\n",
            rate_keys[watch->key]);
    if (watch->later != NULL)
        rates_print(watch->earlier, watch->later, watch->seconds, watch->key,
                    room_for_rows(watch, size.ws_row), &screen);
    if (watch->later != NULL) {
        print_losses(&watch->later->losses, &screen);
        print_notes(watch->later->processes, &screen);
    }
    fputs(watch->is_interactive ? "" : "\n", stdout);
    fflush(stdout);
}

/* Return false to quit. */
static bool take_key(struct watch *watch)
{
    char letter;

    if (read(STDIN_FILENO, &letter, 1) != 1 || letter == 'q')
        return false;
    if (letter != '\0' && strchr(SORT_LETTERS, letter) != NULL)
        watch->key = (int)strcspn(SORT_LETTERS, (char[]){letter, '\0'});
    return true;
}

static int show(struct watch *watch)
{
    watch->later_time = g_get_monotonic_time();
    if (watch->is_interactive)
        draw(watch);
    while (watch->frames_left > 0) {
        double passed_ns = 1000 * (double)(g_get_monotonic_time() - watch->later_time);
        enum wakening cause = window_wait(watch->window, watch->interval_ns - passed_ns,
                                          watch->is_interactive ? STDIN_FILENO : -1);

        if (cause == WAKE_END || (cause == WAKE_INPUT && !take_key(watch)))
            break;
        if (cause == WAKE_TIMEOUT && !read_again(watch))
            return STATUS_FAILED;
        watch->frames_left -= cause == WAKE_TIMEOUT;
        draw(watch);
    }
    return STATUS_OK;
}

static int show_on_terminal(struct watch *watch)
{
    struct termios before;

    watch->is_interactive = isatty(STDOUT_FILENO) && tcgetattr(STDIN_FILENO, &before) == 0;
    if (!watch->is_interactive)
        return show(watch);

    struct termios keys = before;

    keys.c_lflag &= ~(ICANON | ECHO);
    keys.c_cc[VMIN] = 1;
    tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    fputs(ENTER_FULL_SCREEN, stdout);

    int status = show(watch);

    fputs(LEAVE_FULL_SCREEN, stdout);
    tcsetattr(STDIN_FILENO, TCSANOW, &before);
    return status;
}

/* Children that the process forks meanwhile leave traces there too. */
static void remove_folder(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        g_unlink(path);
    }
    g_rmdir(folder);
}

static char *make_profiler(uid_t user, void *data)
{
    struct watch *watch = data;
    GError *error = NULL;

    watch->folder = g_dir_make_tmp("calltap-top-XXXXXX", &error);
    if (watch->folder == NULL) {
        cli_fail(error);
        return NULL;
    }
    if (user != geteuid() && lchown(watch->folder, user, -1) != 0) {
        cli_say(STATUS_FAILED, "cannot give %s to the process's user", watch->folder);
        return NULL;
    }

    g_autofree char *escaped = spec_escape(watch->folder);
    g_autofree char *spec = g_strdup_printf("profiler:output=%s,name=%%p,mode=accum", escaped);

    return questions_apply(spec);
}

static int watch_process(struct watch *watch, const char *pid)
{
    int status;

    watch->window = window_open(pid, false, make_profiler, watch, &status);
    if (watch->window != NULL) {
        status = show_on_terminal(watch);
        status = window_close(watch->window) ?: status;
    }
    if (watch->folder != NULL)
        remove_folder(watch->folder);
    g_free(watch->folder);
    return status;
}

int command_top(char **argv)
{
    static const struct usage usage = {
        .operands = "PID",
        .summary = "Watch the calls of a running process, and leave it as it was.",
        .examples = "Examples:\n  calltap top 4242 -w posix --probe 'libsqlite3:*'\n  calltap top "
                    "4242 --io\n",
    };
    g_auto(GStrv) words = cli_parse(argv, &usage, site_options, probing_options, question_options,
                                    children_options, options, NULL);
    struct watch watch = {.interval_ns = 1e9, .frames_left = UINT64_MAX};

    if (words == NULL)
        return STATUS_USAGE;
    if (g_strv_length(words) != 1)
        return cli_say(STATUS_USAGE, "top takes one pid, as in 'calltap top 4242 -w posix'");
    watch.key = cli_choose("--sort", sort_name ?: "total", rate_keys);
    if (watch.key < 0 || !cli_parse_duration("--interval", interval, &watch.interval_ns) ||
        !cli_parse_count("--iterations", frame_limit, G_MAXINT64, &watch.frames_left))
        return STATUS_USAGE;
    if (watch.interval_ns < 1e7)
        return cli_say(STATUS_USAGE, "--interval must be at least 10ms");
    return profiling_check(true) ?: choices_check() ?: watch_process(&watch, words[0]);
}
