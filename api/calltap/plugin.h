/* Plug-ins: shared objects that create tracers, and the functions that load them. */
#ifndef CALLTAP_PLUGIN_H
#define CALLTAP_PLUGIN_H

#include <calltap/base.h>

#include <stdio.h>

CALLTAP_BEGIN_DECLS_

#define CALLTAP_PLUGIN_ABI_VERSION 1

/** One loaded instance of a plug-in. */
typedef struct calltap_plugin calltap_plugin;

/** An option that a plug-in takes. A list of them ends with a NULL name. */
struct calltap_option {
    const char *name;
    const char *default_value; /* or NULL */
    const char *description;
};

/** What an option holds. The loader refuses a value that is not of its type. */
enum calltap_option_type {
    CALLTAP_OPTION_PATH = 1, /* made absolute as it loads, unless it is "-" */
    CALLTAP_OPTION_TIME,     /* see calltap_plugin_option_ns() */
    CALLTAP_OPTION_SIZE,     /* see calltap_plugin_option_bytes() */
    CALLTAP_OPTION_SWITCH,   /* see calltap_plugin_option_switch() */
    CALLTAP_OPTION_FILTER,   /* see calltap_filter_match() */
};

/** The type of one of the plug-in's options. A list of them ends with a NULL name. */
struct calltap_typed_option {
    const char *name;
    enum calltap_option_type type;
};

/** What a plug-in can do besides starting and stopping. All but the size may be zero. */
struct calltap_plugin_features {
    size_t size; /* sizeof(struct calltap_plugin_features) */
    const struct calltap_typed_option *typed_options;

    /*
     * Refuse bad options with calltap_fail(), and change nothing. It runs before start, and alone
     * in calltap_plugin_check(), which "calltap run" calls in its own process.
     */
    int (*check)(const calltap_plugin *plugin);

    /*
     * Carry out "calltap ctl PID send PLUGIN WORD..." or calltap_plugin_send(). There is at least
     * one word, and a NULL after the last. Write the answer to @reply; to fail, return
     * calltap_fail(). It runs beside the plug-in's callbacks and other commands.
     */
    int (*command)(void *state, const char *const *words, FILE *reply);

    /*
     * An unload has disabled the plug-in's tracers, but must wait for open calls before stop. It
     * has the limits of a hook (see tracer.h).
     */
    void (*draining)(void *state);

    /*
     * At exit, run stop after the destructors of all modules, the plug-in's own included, so that
     * it sees their calls. For a plug-in that has no destructors.
     */
    bool stops_last;

    /* Its prologues are of no use after the call, so a "where" that needs the call's end is
     * refused. */
    bool needs_begin;

    /* Once there are several processes, calltap_plugin_print() starts each line with "[pid N] ". */
    bool names_process;
};

struct calltap_plugin_descriptor {
    uint32_t abi_version;
    uint32_t size;
    const char *name;
    const char *description;
    const struct calltap_option *options; /* or NULL */

    /*
     * Create and enable tracers, and set *@state for stop. The tracers that it creates belong to
     * the plug-in: the loader disables and destroys them, also if start fails. To fail, return
     * calltap_fail(); stop does not run then.
     */
    int (*start)(calltap_plugin *plugin, void **state);

    /*
     * Optional. Runs once, at unload or exit, with the plug-in's tracers disabled. If @drained,
     * their thread states are released and no callback will run again. Only at exit can it be
     * false: report, but free nothing, because epilogues may still come. At exit it precedes the
     * destructors of static objects that existed when start returned, and no others.
     */
    void (*stop)(void *state, bool drained);

    void *dso_handle; /* orders stop among the plug-in's destructors */

    const struct calltap_plugin_features *features; /* or NULL; absent if the size says so */
};

extern void *__dso_handle __attribute__((visibility("hidden")));

/** The initialiser of a descriptor. */
#define CALLTAP_PLUGIN_DESCRIPTOR(name, description, options, start, stop) \
    CALLTAP_PLUGIN_DESCRIPTOR_WITH(name, description, options, start, stop, NULL)
#define CALLTAP_PLUGIN_DESCRIPTOR_WITH(name, description, options, start, stop, features)        \
    {                                                                                            \
        CALLTAP_PLUGIN_ABI_VERSION, sizeof(struct calltap_plugin_descriptor), name, description, \
            options, start, stop, &__dso_handle, features                                        \
    }

/** Make this shared object a plug-in. Use it once, at file scope, followed by a semicolon. */
#define CALLTAP_PLUGIN(name, description, options, start, stop) \
    CALLTAP_PLUGIN_WITH(name, description, options, start, stop, NULL)

/** The same with the address of a struct calltap_plugin_features. */
#define CALLTAP_PLUGIN_WITH(name, description, options, start, stop, features) \
    CALLTAP_BEGIN_DECLS_                                                       \
    extern const struct calltap_plugin_descriptor calltap_plugin_entry         \
        __attribute__((visibility("default")));                                \
    CALLTAP_END_DECLS_                                                         \
    const struct calltap_plugin_descriptor calltap_plugin_entry =              \
        CALLTAP_PLUGIN_DESCRIPTOR_WITH(name, description, options, start, stop, features)

/**
 * The value of the option @name, or else its default. It is valid until stop returns.
 *
 * Context: anywhere.
 * Return: NULL if it has neither, or if the plug-in declares no such option.
 */
CALLTAP_EXPORT_ const char *calltap_plugin_option(const calltap_plugin *plugin, const char *name);

/**
 * Set *@ns from the option @name, which holds a time such as "1.5ms". Without a value, leave it.
 *
 * Return: 0, or -EINVAL with a message that start can fail with.
 */
CALLTAP_EXPORT_ int calltap_plugin_option_ns(const calltap_plugin *plugin, const char *name,
                                             double *ns);

/** The same for a size such as "1.5M", in powers of 1024. */
CALLTAP_EXPORT_ int calltap_plugin_option_bytes(const calltap_plugin *plugin, const char *name,
                                                uint64_t *bytes);

/** The same for "1", "yes", "on" or "true", and their opposites. */
CALLTAP_EXPORT_ int calltap_plugin_option_switch(const calltap_plugin *plugin, const char *name,
                                                 bool *is_on);

/**
 * Write one line of at most 4095 bytes, whole, to the file that the plug-in's option "output"
 * names, or else to standard error as calltap_warn() does; under "record --pid", to the command's.
 * It uses neither stdio nor malloc(), and keeps no descriptor open, so it is safe in the callbacks
 * of any library.
 */
CALLTAP_EXPORT_ void calltap_plugin_print(const calltap_plugin *plugin, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/** Give @visit each built-in tracer, with a NULL @path, and each plug-in that a name would find. */
CALLTAP_EXPORT_ void calltap_plugin_list(
    void (*visit)(const struct calltap_plugin_descriptor *plugin, const char *path, void *user),
    void *user);

/**
 * Load and start the plug-in that @spec names, as "NAME[:KEY=VALUE,...]".
 *
 * A NAME with a slash is a path. Any other is a built-in tracer, or NAME.so in a folder of
 * CALLTAP_PLUGIN_PATH or in the installed plug-in folder. A backslash escapes the next character,
 * a KEY without a value means "1", and spaces around each part do not count. Every plug-in takes
 * the option "filter", which confines its tracers to the sites that the filter selects, and
 * "relative-to", the folder that its file and its paths start from if not the current one.
 *
 * @out may be NULL, for a plug-in that stays until exit.
 *
 * Context: a registry function (see base.h). Not a callback.
 * Return: 0, -EINVAL for a malformed @spec or an unknown option, -ENOENT, -ENOEXEC for a file that
 * is no plug-in, -EPROTO for another ABI version, -ENOMEM, -EDEADLK, or the error of start.
 */
CALLTAP_EXPORT_ int calltap_plugin_load(const char *spec, calltap_plugin **out);

/** What the plug-in's start function stored, for a host that knows the plug-in. */
CALLTAP_EXPORT_ void *calltap_plugin_data(const calltap_plugin *plugin);

/**
 * Give the plug-in the command @words, which end with NULL. It writes its answer to @reply.
 *
 * Context: a registry function (see base.h).
 * Return: 0, -EINVAL, -ENOTSUP if it takes no commands, -ESRCH if it has stopped, or its own error.
 */
CALLTAP_EXPORT_ int calltap_plugin_send(calltap_plugin *plugin, const char *const *words,
                                        FILE *reply);

/** Do all that calltap_plugin_load() does before it starts the plug-in, then undo it. */
CALLTAP_EXPORT_ int calltap_plugin_check(const char *spec);

/**
 * Disable the plug-in's tracers; once they have drained, stop it, destroy them and close its file.
 * Waits for at most @timeout_ms, or without limit if that is negative, but not from a callback or
 * inside one of the plug-in's calls. After 0 or -EINPROGRESS, do not use the handle again.
 *
 * Context: a registry function (see base.h).
 * Return: 0, -EINVAL, -ENOMEM with the plug-in still running, or -EINPROGRESS if it has not drained
 * yet; calltap_collect() or a later plug-in function finishes the job.
 */
CALLTAP_EXPORT_ int calltap_plugin_unload(calltap_plugin *plugin, int timeout_ms);

CALLTAP_END_DECLS_

#endif
