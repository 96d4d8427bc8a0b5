/*
 * Seeing a program start others.
 *
 * The C library's functions reach the kernel without calling each other, so each is replaced. It
 * tells the user if the child will not be traced, and has the sampler put back the signal state
 * that the program set. Arguments, environment, result and errno pass unchanged. Nothing here
 * allocates or waits for the program, since exec() may be called in a handler and after vfork().
 */
#include "tracers/preloaded/bus.h"
#include "tracers/preloaded/hooks.h"
#include "tracers/preloaded/next.h"
#include "tracers/preloaded/untraced.h"
#include "tracers/sampler/preload.h"

#include <calltap/detail/preload.h>

#include <calltap/detail/layer.h>

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wordexp.h>

CALLTAP_MARK_LAYER_();

#if defined(__x86_64__)
#define EXECVPE_VERSION "GLIBC_2.11"
#define SPAWN_VERSION "GLIBC_2.15"
#else
#define EXECVPE_VERSION CT_FIRST_VERSION
#define SPAWN_VERSION CT_FIRST_VERSION
#endif

CT_REPLACE(execv, CT_FIRST_VERSION);
CT_REPLACE(execve, CT_FIRST_VERSION);
CT_REPLACE(execvp, CT_FIRST_VERSION);
CT_REPLACE(execvpe, EXECVPE_VERSION);
CT_REPLACE(fexecve, CT_FIRST_VERSION);
CT_REPLACE(execveat, "GLIBC_2.34");
CT_REPLACE(system, CT_FIRST_VERSION);
CT_REPLACE(popen, CT_FIRST_VERSION);
CT_REPLACE(wordexp, CT_FIRST_VERSION);
CT_GIVE_VERSION(execl, CT_FIRST_VERSION);
CT_GIVE_VERSION(execle, CT_FIRST_VERSION);
CT_GIVE_VERSION(execlp, CT_FIRST_VERSION);
CT_REPLACE(posix_spawn, SPAWN_VERSION);
CT_REPLACE(posix_spawnp, SPAWN_VERSION);

/* To the end of the block, also if the thread is cancelled in it. */
#define WITH_OWN_SIGNALS(is_exec)                                                              \
    struct ct_inheritance inheritance __attribute__((cleanup(calltap_private_child_started))); \
    calltap_private_spawning();                                                                \
    calltap_private_child_starting(&inheritance, is_exec);                                     \
    bool is_bus_revealed __attribute__((cleanup(ct_bus_conceal), unused)) = ct_bus_reveal()

static void go_on(const bool *unused)
{
    (void)unused;
    calltap_private_ending(CT_ENDING_UNKNOWN, 0);
}

/* For an exec(), which leaves the block only if it fails. */
#define AS_ENDING()                                                \
    bool has_ended __attribute__((cleanup(go_on), unused)) = true; \
    calltap_private_ending(CT_ENDING_EXEC, 0);                     \
    WITH_OWN_SIGNALS(true)

static int run_file(const char *path, char *const arguments[])
{
    ct_untraced_check_file(AT_FDCWD, path, environ);
    AS_ENDING();
    return CT_NEXT(execv)(path, arguments);
}

static int run_file_with(const char *path, char *const arguments[], char *const environment[])
{
    ct_untraced_check_file(AT_FDCWD, path, environment);
    AS_ENDING();
    return CT_NEXT(execve)(path, arguments, environment);
}

static int run_name(const char *name, char *const arguments[])
{
    ct_untraced_check_name(name, environ);
    AS_ENDING();
    return CT_NEXT(execvp)(name, arguments);
}

int execv(const char *path, char *const arguments[])
{
    return run_file(path, arguments);
}

int execve(const char *path, char *const arguments[], char *const environment[])
{
    return run_file_with(path, arguments, environment);
}

int execvp(const char *name, char *const arguments[])
{
    return run_name(name, arguments);
}

int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    ct_untraced_check_name(name, environment);
    AS_ENDING();
    return CT_NEXT(execvpe)(name, arguments, environment);
}

int fexecve(int fd, char *const arguments[], char *const environment[])
{
    ct_untraced_check_file(fd, "", environment);
    AS_ENDING();
    return CT_NEXT(fexecve)(fd, arguments, environment);
}

int execveat(int folder, const char *path, char *const arguments[], char *const environment[],
             int flags)
{
    ct_untraced_check_file(folder, path, environment);
    AS_ENDING();
    return CT_NEXT(execveat)(folder, path, arguments, environment, flags);
}

enum list_form {
    BY_PATH,
    BY_NAME,
    WITH_ENVIRONMENT,
};

/* As in the C library, the first argument does not end the list even if it is NULL. */
static int run_list(enum list_form form, const char *program, const char *first, va_list rest)
{
    size_t count = 1;
    va_list counted;

    va_copy(counted, rest);
    while (va_arg(counted, char *) != NULL)
        count++;
    va_end(counted);

    char *arguments[count + 1];

    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    if (form == WITH_ENVIRONMENT)
        return run_file_with(program, arguments, va_arg(rest, char **));
    return form == BY_NAME ? run_name(program, arguments) : run_file(program, arguments);
}

#define DEFINE_LIST_FORM(name, form)                       \
    int name(const char *program, const char *first, ...)  \
    {                                                      \
        va_list rest;                                      \
                                                           \
        va_start(rest, first);                             \
                                                           \
        int status = run_list(form, program, first, rest); \
                                                           \
        va_end(rest);                                      \
        return status;                                     \
    }

DEFINE_LIST_FORM(execl, BY_PATH)
DEFINE_LIST_FORM(execlp, BY_NAME)
DEFINE_LIST_FORM(execle, WITH_ENVIRONMENT)

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[],
                char *const environment[])
{
    ct_untraced_check_file(AT_FDCWD, path, environment);
    WITH_OWN_SIGNALS(false);
    return CT_NEXT(posix_spawn)(pid, path, actions, attributes, arguments, environment);
}

int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const arguments[],
                 char *const environment[])
{
    ct_untraced_check_name(name, environment);
    WITH_OWN_SIGNALS(false);
    return CT_NEXT(posix_spawnp)(pid, name, actions, attributes, arguments, environment);
}

int system(const char *command)
{
    ct_untraced_check_command(command);
    WITH_OWN_SIGNALS(false);
    return CT_NEXT(system)(command);
}

FILE *popen(const char *command, const char *mode)
{
    ct_untraced_check_command(command);
    WITH_OWN_SIGNALS(false);
    return CT_NEXT(popen)(command, mode);
}

/* It starts a shell only for a substitution, so nothing is said. */
int wordexp(const char *words, wordexp_t *result, int flags)
{
    WITH_OWN_SIGNALS(false);
    return CT_NEXT(wordexp)(words, result, flags);
}
