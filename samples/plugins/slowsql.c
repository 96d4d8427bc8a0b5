/*
 * A plug-in with typed tables that lists a program's slowest SQL statements.
 *
 *     calltap run -w sqlite3 -p slowsql -- sqlite3 test.db <queries.sql
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <calltap/calltap.h>
#include <calltap/wrappers/sqlite3_trace.h>

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A preloaded wrapper has it, and finds SQLite wherever the program has loaded it. */
static __typeof__(sqlite3_sql) *text_of;

enum {
    SHOWN = 10,
    MAX_STATEMENTS = 100000
};

struct statement {
    const char *sql;
    uint64_t ns;
    uint64_t runs;
};

struct slowsql {
    calltap_plugin *plugin;
    pthread_mutex_t lock;
    void *by_text;
    size_t count;
    uint64_t untimed;
    struct statement statements[MAX_STATEMENTS];
};

static uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(((const struct statement *)left)->sql, ((const struct statement *)right)->sql);
}

static void add(struct slowsql *slowsql, calltap_call *call, const char *sql, bool is_finished)
{
    uint64_t ns = now_ns() - calltap_call_slot(call)->u64;
    struct statement key = {.sql = sql ?: ""};

    pthread_mutex_lock(&slowsql->lock);

    struct statement **found = tfind(&key, &slowsql->by_text, compare_texts);

    if (found == NULL && slowsql->count < MAX_STATEMENTS && (key.sql = strdup(key.sql)) != NULL) {
        slowsql->statements[slowsql->count] = key;
        found = tsearch(&slowsql->statements[slowsql->count++], &slowsql->by_text, compare_texts);
    }
    if (found != NULL) {
        (*found)->ns += ns;
        (*found)->runs += is_finished;
    }
    slowsql->untimed += found == NULL;
    pthread_mutex_unlock(&slowsql->lock);
}

static void before_step(calltap_call *call, struct sqlite3_step_params *params, void *user)
{
    (void)params, (void)user;
    calltap_call_slot(call)->u64 = now_ns() - calltap_call_delay_ns(call);
}

static void after_step(calltap_call *call, struct sqlite3_step_params *params, void *slowsql)
{
    add(slowsql, call, text_of(params->stmt), params->result != SQLITE_ROW);
}

static void before_exec(calltap_call *call, struct sqlite3_exec_params *params, void *user)
{
    (void)params, (void)user;
    calltap_call_slot(call)->u64 = now_ns() - calltap_call_delay_ns(call);
}

static void after_exec(calltap_call *call, struct sqlite3_exec_params *params, void *slowsql)
{
    add(slowsql, call, params->sql, true);
}

static int compare_times(const void *left, const void *right)
{
    const struct statement *first = left;
    const struct statement *second = right;

    return (first->ns < second->ns) - (first->ns > second->ns);
}

static void keep(void *statement)
{
    (void)statement;
}

static void stop(void *state, bool drained)
{
    struct slowsql *slowsql = state;

    pthread_mutex_lock(&slowsql->lock);
    tdestroy(slowsql->by_text, keep);
    slowsql->by_text = NULL;
    qsort(slowsql->statements, slowsql->count, sizeof *slowsql->statements, compare_times);
    for (size_t i = 0; i < slowsql->count && i < SHOWN; i++) {
        const struct statement *statement = &slowsql->statements[i];

        calltap_plugin_print(slowsql->plugin, "slowsql: %10.3f ms %6lu runs  %s",
                             (double)statement->ns / 1e6, statement->runs, statement->sql);
    }
    if (slowsql->untimed > 0)
        calltap_plugin_print(slowsql->plugin,
                             "slowsql: %lu calls of further statements were not timed",
                             slowsql->untimed);
    pthread_mutex_unlock(&slowsql->lock);
    for (size_t i = 0; drained && i < slowsql->count; i++)
        free((char *)slowsql->statements[i].sql);
    if (drained)
        free(slowsql);
}

static void start_again_in_child(void *thread_state, void *user)
{
    struct slowsql *slowsql = user;

    (void)thread_state;
    pthread_mutex_init(&slowsql->lock, NULL);
    slowsql->by_text = NULL;
    slowsql->count = 0;
}

static int start(calltap_plugin *plugin, void **state)
{
    static const struct sqlite3_callbacks prologues = {.sqlite3_step = before_step,
                                                       .sqlite3_exec = before_exec};
    static const struct sqlite3_callbacks epilogues = {.sqlite3_step = after_step,
                                                       .sqlite3_exec = after_exec};
    static const struct calltap_hooks hooks = {.size = sizeof hooks,
                                               .fork_child = start_again_in_child};
    calltap_tracer *tracer;

    /* A running program may have the library where only its own modules see it. */
    text_of = dlsym(RTLD_DEFAULT, "sqlite3_sql")
                  ?: dlsym(dlopen("libsqlite3.so.0", RTLD_LAZY | RTLD_NOLOAD), "sqlite3_sql");
    if (text_of == NULL)
        return calltap_fail(
            -ENOENT,
            "it needs the wrapper; add -w sqlite3. A running process must have loaded libsqlite3");

    struct slowsql *slowsql = *state = calloc(1, sizeof *slowsql);

    if (slowsql == NULL)
        return -ENOMEM;
    slowsql->plugin = plugin;
    pthread_mutex_init(&slowsql->lock, NULL);
    if (calltap_tracer_create("slowsql", slowsql, &tracer) < 0 ||
        sqlite3_set_prologues(tracer, &prologues) < 0 ||
        sqlite3_set_epilogues(tracer, &epilogues) < 0 ||
        calltap_tracer_set_hooks(tracer, &hooks) < 0 || calltap_tracer_enable(tracer) < 0) {
        free(slowsql);
        return -EINVAL;
    }
    return 0;
}

static const struct calltap_option options[] = {
    {"output", NULL, "Append the list to this file, not to standard error"},
    {NULL, NULL, NULL},
};

static const struct calltap_plugin_features features = {
    .size = sizeof features,
    .stops_last = true,
    .names_process = true,
};

CALLTAP_PLUGIN_WITH("slowsql", "Lists the SQL statements that took the most time", options, start,
                    stop, &features);
