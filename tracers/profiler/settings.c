/* The profiler's options, parsed. */
#include "tracers/profiler/settings.h"

#include "base/expression.h"
#include "base/program.h"
#include "base/quantity.h"
#include "base/text.h"
#include "format/allocators.h"

#include <calltap/site.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    LONGEST_NAME = 200, /* leaves room for a number and the suffix */
    MOST_KEPT_PIECES = 100000,
    MOST_GROUPS = 10000000,
    LARGEST_HEAP_SAMPLE = 1 << 30,
};

#define OUTPUT_OPTION                                                         \
    {                                                                         \
        "output", NULL, "The folder for traces; by default calltap-DATE-TIME" \
    }
#define NAME_OPTION                                                                              \
    {                                                                                            \
        "name", "%e-%p", "The file name: %h host, %p pid, %e program, %t time, %u user, %r rank" \
    }
#define CLOCK_DESCRIPTION "cpu, or wall, which samples waiting threads too and interrupts sleeps"

const struct calltap_option ct_sampler_options[] = {
    OUTPUT_OPTION,
    NAME_OPTION,
    {"rate", "1000", "Samples a second, for each thread"},
    {"clock", "cpu", CLOCK_DESCRIPTION},
    {"max-size", "1G", "The most that a trace may take"},
    {NULL, NULL, NULL},
};

const struct calltap_option ct_profiler_options[] = {
    OUTPUT_OPTION,
    NAME_OPTION,
    {"mode", NULL, "What to record: accum, tree, and one of log and stream; by default accum+log"},
    {"time-every", NULL, "Count every call and time a random one in so many, or auto; totals only"},
    {"call-cost", NULL, "What tracing adds to a call, as 'calltap record' measures and passes it"},
    {"log-size", "4M", "The size of each thread's ring in log mode"},
    {"max-size", NULL, "The most that a trace may take; by default 1G, or 1T for a stream"},
    {"rotate", NULL, "Cut a stream into pieces of about this size, which each open alone"},
    {"keep", NULL, "Keep only this many of the newest pieces"},
    {"args", "0", "Record arguments, results and errno"},
    {"where", NULL, "Record only the calls for which this expression holds"},
    {"group", NULL,
     "Keep totals for each value of these expressions, with semicolons between them"},
    {"sum", NULL, "Add up this expression"},
    {"max-groups", "100000", "The most groups of one thread; further keys share one for each site"},
    {"io", "0", "Group the C library's probed input and output by file or peer"},
    {"stacks", NULL, "Add to the tree the native stacks of the calls in this filter"},
    {"sample", NULL, "Sample each thread's stack this many times a second"},
    {"sample-clock", NULL, CLOCK_DESCRIPTION "; or waits, which adds probed waits and does not"},
    {"sample-event", NULL, "Sample these events, as in page-faults+cycles:1M"},
    {"frames", "mixed", "mixed: an interpreter's functions in place of its own frames; or native"},
    {"heap", "0", "Follow the blocks of the wrapper malloc, and of probed allocators, by stack"},
    {"heap-sample", NULL, "The same from one sample in so many bytes"},
    {"allocator", NULL, "The same with these functions too, as in get=malloc(arg2);put=free(arg2)"},
    {"locks", "0", "Follow the locks of the wrapper pthread, and blame waiting on their holders"},
    {"calls", NULL, "Record these sites of the heap, of locks and of waits as calls too"},
    {"snapshot-over", NULL, "Take a snapshot when a call is slower than this"},
    {"max-snapshots", "10", "The most snapshots that slow calls may cause"},
    {NULL, NULL, NULL},
};

static int parse_size(const char *option, const char *text, uint64_t least, uint64_t *bytes)
{
    int status = ct_parse_size(option, text, bytes);

    if (status == 0 && (*bytes < least || *bytes > CT_MAX_TRACE_SIZE))
        return calltap_fail(-EINVAL, "%s cannot be '%s'; it must be from %luK to %luG", option,
                            text, least >> 10, CT_MAX_TRACE_SIZE >> 30);
    return status;
}

int ct_parse_log_size(const char *text, uint64_t *bytes)
{
    return parse_size("log-size", text, CT_SMALLEST_RING, bytes);
}

int ct_parse_max_size(const char *text, uint64_t *bytes)
{
    return parse_size("max-size", text, CT_SMALLEST_TRACE_LIMIT, bytes);
}

static int parse_modes(const char *text, unsigned *modes)
{
    static const char separators[] = ",+ \t\r\n";

    for (const char *at = text; *(at += strspn(at, separators)) != '\0';) {
        struct ct_span word = {at, at + strcspn(at, separators)};

        if (ct_span_is_word(word, "accum"))
            *modes |= CT_MODE_ACCUM;
        else if (ct_span_is_word(word, "tree"))
            *modes |= CT_MODE_TREE | CT_MODE_ACCUM;
        else if (ct_span_is_word(word, "log"))
            *modes |= CT_MODE_LOG;
        else if (ct_span_is_word(word, "stream"))
            *modes |= CT_MODE_STREAM;
        else
            return calltap_fail(-EINVAL, "there is no mode '%.*s'; use accum, tree, log or stream",
                                (int)ct_span_length(word), at);
        at = word.end;
    }
    if (*modes == 0)
        return calltap_fail(-EINVAL, "the list of modes is empty; use accum, tree, log or stream");
    if (*modes & CT_MODE_LOG && *modes & CT_MODE_STREAM)
        return calltap_fail(-EINVAL,
                            "choose between the modes log (the newest events) and stream (all)");
    return 0;
}

static int parse_args(const char *text, unsigned *modes)
{
    bool is_on;
    int status = ct_parse_switch("args", text, &is_on);

    if (status < 0 || !is_on)
        return status;
    if (!(*modes & (CT_MODE_LOG | CT_MODE_STREAM)))
        return calltap_fail(-EINVAL,
                            "arguments are stored with events; add the mode log or stream");
    *modes |= CT_MODE_ARGS;
    return 0;
}

static int parse_stacks(const char *filter, struct ct_settings *settings)
{
    if (filter == NULL)
        return 0;
    if (filter[strspn(filter, " \t\r\n")] == '\0' || strlen(filter) >= sizeof settings->stacks)
        return calltap_fail(-EINVAL,
                            "stacks takes a filter of 1 to %zu bytes, such as malloc or '*'",
                            sizeof settings->stacks - 1);
    memcpy(settings->stacks, filter, strlen(filter));
    settings->modes |= CT_MODE_TREE | CT_MODE_ACCUM;
    return calltap_filter_match(filter, "", "") < 0 ? -EINVAL : 0;
}

static const char *time_of(struct ct_settings *settings)
{
    time_t now = time(NULL);
    struct tm local;

    if (*settings->time == '\0')
        strftime(settings->time, sizeof settings->time, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    return settings->time;
}

static int parse_folder(const char *text, struct ct_settings *settings)
{
    bool is_absolute = text != NULL && *text == '/';
    char here[PATH_MAX] = "";

    if (!is_absolute && getcwd(here, sizeof here) == NULL)
        return calltap_fail(-errno, "cannot find the current folder: %m");
    if (snprintf(settings->folder, PATH_MAX, "%s%s%s%s", here, is_absolute ? "" : "/",
                 text ?: "calltap-", text == NULL ? time_of(settings) : "") >= PATH_MAX)
        return calltap_fail(-ENAMETOOLONG, "the path of the output folder is too long");
    return 0;
}

/* From the environment, because the user database may load modules and talk to a network. */
static int print_user(char *text, size_t size)
{
    const char *user = secure_getenv("USER") ?: secure_getenv("LOGNAME");

    return user != NULL ? snprintf(text, size, "%s", user) : snprintf(text, size, "%u", getuid());
}

/* Negative for a letter that means nothing. */
static int expand(const struct ct_settings *settings, int rank, char letter, char *text,
                  size_t size)
{
    char host[HOST_NAME_MAX + 1] = "";

    switch (letter) {
    case 'h':
        gethostname(host, sizeof host - 1);
        return snprintf(text, size, "%s", host);
    case 'p':
        return snprintf(text, size, "%d", getpid());
    case 'e':
        return snprintf(text, size, "%.100s", ct_program_name());
    case 't':
        return snprintf(text, size, "%s", settings->time);
    case 'u':
        return print_user(text, size);
    case 'r':
        return snprintf(text, size, "%d", rank < 0 ? 0 : rank);
    case '%':
        return snprintf(text, size, "%%");
    default:
        return -1;
    }
}

int ct_settings_file_name(const struct ct_settings *settings, int rank, char name[NAME_MAX])
{
    int length = 0;

    for (const char *at = settings->name; *at != '\0' && length < LONGEST_NAME; at++) {
        int added = *at == '%' ? expand(settings, rank, *++at, name + length, NAME_MAX - length)
                               : snprintf(name + length, 2, "%c", *at);

        if (added < 0)
            return calltap_fail(
                -EINVAL, "the name '%s' has %%%.1s; use %%h, %%p, %%e, %%t, %%u, %%r or %%%%",
                settings->name, at);
        length += added;
    }
    name[length < LONGEST_NAME ? length : LONGEST_NAME] = '\0';
    for (char *slash = name; (slash = strchr(slash, '/')) != NULL;)
        *slash = '_';
    return 0;
}

static int parse_name(const char *text, struct ct_settings *settings)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(CT_TRACE_SUFFIX);
    char sample[NAME_MAX];

    if (length >= suffix_length && strcmp(text + length - suffix_length, CT_TRACE_SUFFIX) == 0)
        length -= suffix_length;
    if (length == 0 || length > LONGEST_NAME || strchr(text, '/') != NULL)
        return calltap_fail(
            -EINVAL, "the name takes 1 to %d bytes and no '/'; the folder has an option of its own",
            LONGEST_NAME);
    memcpy(settings->name, text, length);
    if (strstr(text, "%t") != NULL)
        time_of(settings);
    return ct_settings_file_name(settings, 0, sample);
}

/* Negative if it is none. */
static long whole_number(const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);

    return end == text || end[strspn(end, " \t\r\n")] != '\0' ? -1 : number;
}

static int parse_snapshots(const char *over, const char *most, struct ct_settings *settings)
{
    long count = whole_number(most);

    if (count < 0 || count > INT_MAX)
        return calltap_fail(-EINVAL, "max-snapshots cannot be '%s'; write a whole number", most);
    settings->max_snapshots = count;
    settings->snapshot_over_ns = -1;
    return over == NULL ? 0 : ct_parse_duration("snapshot-over", over, &settings->snapshot_over_ns);
}

static unsigned count_keys(const char *list)
{
    struct ct_span rest = list != NULL ? ct_span_of(list) : (struct ct_span){0};
    unsigned count = 0;

    while (ct_expression_next(&rest, &(struct ct_span){0}))
        count++;
    return count;
}

static int parse_query(const char *(*get)(const void *source, const char *name), const void *source,
                       struct ct_settings *settings)
{
    long most = whole_number(get(source, "max-groups"));
    int status = ct_parse_switch("io", get(source, "io"), &settings->has_files);

    if (status == 0 && (most < 1 || most > MOST_GROUPS))
        return calltap_fail(-EINVAL, "max-groups cannot be '%s'; write a whole number from 1 to %d",
                            get(source, "max-groups"), MOST_GROUPS);
    if (status == 0 && count_keys(get(source, "group")) > CT_MAX_KEYS)
        return calltap_fail(-EINVAL, "calls can be grouped by at most %d expressions", CT_MAX_KEYS);
    settings->max_groups = most;
    if (settings->has_files || get(source, "group") != NULL || get(source, "sum") != NULL)
        settings->modes |= CT_MODE_ACCUM;
    return status;
}

static int parse_heap_sample(const char *text, uint64_t *bytes)
{
    int status = text != NULL ? ct_parse_size("heap-sample", text, bytes) : 0;

    if (text != NULL && status == 0 && (*bytes < 1 || *bytes > LARGEST_HEAP_SAMPLE))
        return calltap_fail(-EINVAL, "heap-sample cannot be '%s'; it must be from 1 byte to 1G",
                            text);
    return status;
}

static int parse_holders(const char *(*get)(const void *source, const char *name),
                         const void *source, struct ct_settings *settings)
{
    struct ct_span allocators = ct_span_of(get(source, "allocator") ?: "");
    int status = ct_parse_switch("heap", get(source, "heap"), &settings->has_heap)
                     ?: ct_parse_switch("locks", get(source, "locks"), &settings->has_locks)
                     ?: parse_heap_sample(get(source, "heap-sample"), &settings->heap_sample_bytes);

    settings->has_heap |= settings->heap_sample_bytes != 0 || get(source, "allocator") != NULL;
    while (status >= 0 && ct_span_length(allocators) > 0)
        status = ct_named_allocator_next(&allocators, &(struct ct_named_allocator){0});
    if (status >= 0 && calltap_filter_match(get(source, "calls"), "", "") < 0)
        return -EINVAL;
    return status < 0 ? status : 0;
}

static const char *conflict_with_pieces(const struct ct_settings *settings)
{
    if (!(settings->modes & CT_MODE_STREAM))
        return "rotate cuts a stream; use the mode stream, since the others do not grow";
    if (settings->modes & CT_MODE_TREE)
        return "a tree is not cut into pieces; leave out the mode tree and stacks, since the "
               "stream has the paths of calls";
    if (settings->has_sampler)
        return "samples are totals, which are not cut into pieces; in place of sample, load the "
               "plug-in sampler beside the profiler";
    if (settings->has_heap || settings->has_locks)
        return "the heap and locks are totals, which do not grow and are not cut into pieces; "
               "record them without rotate";
    if (settings->snapshot_over_ns >= 0)
        return "a stream in pieces has no snapshots, since each piece opens alone";
    if (settings->max_size / 2 < settings->piece_size)
        return "max-size limits each piece, and must be twice their size; keep limits their number";
    return NULL;
}

static int parse_pieces(const char *size, const char *keep, struct ct_settings *settings)
{
    long count = keep != NULL ? whole_number(keep) : 0;

    if (size == NULL)
        return keep == NULL
                   ? 0
                   : calltap_fail(-EINVAL,
                                  "keep needs a size for the pieces, such as --rotate 100M");
    if (keep != NULL && (count < 1 || count > MOST_KEPT_PIECES))
        return calltap_fail(-EINVAL, "keep cannot be '%s'; write a whole number from 1 to %d", keep,
                            MOST_KEPT_PIECES);

    int status = parse_size("rotate", size, CT_SMALLEST_PIECE, &settings->piece_size);

    if (status == 0 && conflict_with_pieces(settings) != NULL)
        return calltap_fail(-EINVAL, "%s", conflict_with_pieces(settings));
    settings->kept_pieces = count;

    /* One piece's events cannot tell the self time of a call that began in another. */
    settings->modes |= CT_MODE_ACCUM;
    return status;
}

int ct_settings_parse(const char *(*get)(const void *source, const char *name), const void *source,
                      struct ct_settings *settings)
{
    memset(settings, 0, sizeof *settings);

    const char *default_modes = get(source, "time-every") != NULL ? "accum" : "accum+log";
    int status = parse_modes(get(source, "mode") ?: default_modes, &settings->modes);
    const char *default_max_size = settings->modes & CT_MODE_STREAM ? "1T" : "1G";

    if (status == 0)
        status = parse_args(get(source, "args"), &settings->modes);
    if (status == 0)
        status = ct_parse_log_size(get(source, "log-size"), &settings->log_size);
    if (status == 0)
        status = parse_stacks(get(source, "stacks"), settings);
    if (status == 0)
        status = ct_settings_parse_sampling(get(source, "sample"), get(source, "sample-clock"), settings)
                     ?: ct_settings_parse_events(get(source, "sample-event"), settings)
                     ?: ct_settings_parse_frames(get(source, "frames"), settings);
    if (status == 0)
        status =
            ct_parse_max_size(get(source, "max-size") ?: default_max_size, &settings->max_size);
    if (status == 0)
        status =
            parse_snapshots(get(source, "snapshot-over"), get(source, "max-snapshots"), settings);
    if (status == 0)
        status = parse_query(get, source, settings);
    if (status == 0)
        status = parse_holders(get, source, settings);
    if (status == 0)
        status = parse_pieces(get(source, "rotate"), get(source, "keep"), settings);
    if (status == 0)
        status = ct_settings_parse_timing(get, source, settings);
    if (status == 0)
        status = parse_name(get(source, "name"), settings);
    return status < 0 ? status : parse_folder(get(source, "output"), settings);
}

int ct_settings_parse_sampler(const calltap_plugin *plugin, struct ct_settings *settings)
{
    *settings = (struct ct_settings){.snapshot_over_ns = -1};

    int status = ct_settings_parse_sampling(calltap_plugin_option(plugin, "rate"),
                                            calltap_plugin_option(plugin, "clock"), settings);

    if (status == 0)
        status = ct_parse_max_size(calltap_plugin_option(plugin, "max-size"), &settings->max_size);
    if (status == 0)
        status = parse_name(calltap_plugin_option(plugin, "name"), settings);
    return status < 0 ? status : parse_folder(calltap_plugin_option(plugin, "output"), settings);
}
