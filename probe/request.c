/*
 * The probes that a command has asked for, and getting a module's plan for them.
 *
 * A command that is attached is asked for it. One that launched the program has planned for the
 * modules that it could foresee. For any other that a term names, the planner is run from here, so
 * that the process itself never reads symbols or DWARF. The
 * program must not notice: the planner is the child of a child that sends no signal when it ends,
 * and that wait() does not see.
 *
 * System calls are made directly, or wrappers would show them as the program's.
 */
#include "probe/request.h"

#include "base/filter.h"
#include "base/notes.h"
#include "base/pages.h"
#include "base/seccomp.h"

#include <calltap/detail/attach.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FILTER,
    PLANS,
    PROTOTYPES,
    LIBRARY_PATH, /* by which the planner may find its own libraries */
    CHILD_STACK_SIZE = 65536,
    PLANNING_PATIENCE_MS = 20000,
};

static const char *const names[CT_REQUEST_VARIABLES] = {CT_PROBE_VARIABLE, CT_PLANS_VARIABLE,
                                                        CT_PROTOTYPES_VARIABLE, "LD_LIBRARY_PATH"};

static const char *value_of(const struct ct_request *request, int variable)
{
    return request->settings[variable] + strlen(names[variable]) + 1;
}

static bool copy_settings(struct ct_request *request, const char *const *values)
{
    for (int i = 0; i < CT_REQUEST_VARIABLES; i++) {
        request->settings[i] = ct_pages_map(strlen(names[i]) + strlen(values[i]) + sizeof "=");
        if (request->settings[i] == NULL)
            return false;
        stpcpy(stpcpy(stpcpy(request->settings[i], names[i]), "="), values[i]);
    }
    return true;
}

bool ct_request_read(struct ct_request *request)
{
    const char *values[CT_REQUEST_VARIABLES];

    for (int i = 0; i < CT_REQUEST_VARIABLES; i++)
        values[i] = secure_getenv(names[i]) ?: "";
    if (*values[FILTER] == '\0' || !copy_settings(request, values))
        return false;
    if (ct_filter_check(values[FILTER]) < 0) {
        calltap_warn(CT_PROBE_VARIABLE ": %s; nothing is probed", calltap_last_error());
        return false;
    }

    const char *commands_filters = secure_getenv(CT_SECCOMP_VARIABLE);

    request->trusted_filters =
        commands_filters != NULL ? strtol(commands_filters, NULL, 10) : ct_seccomp_filters();
    return true;
}

bool ct_request_make(struct ct_request *request, uint64_t session, const char *filter,
                     const char *prototypes)
{
    const char *values[] = {
        [FILTER] = filter, [PLANS] = "", [PROTOTYPES] = prototypes, [LIBRARY_PATH] = ""};

    *request = (struct ct_request){.session = session};
    return copy_settings(request, values);
}

void ct_request_free(struct ct_request *request)
{
    for (char **setting = request->settings; *setting != NULL; setting++)
        ct_pages_unmap(*setting, strlen(*setting) + 1);
}

bool ct_request_names(const struct ct_request *request, const char *domain)
{
    struct ct_span rest = ct_span_of(value_of(request, FILTER));
    struct ct_span term;

    while (ct_filter_next_term(&rest, &term)) {
        char any_name[CT_MAX_GLOB + sizeof "*"];
        int length = (int)(ct_term_name(term).start - term.start);

        snprintf(any_name, sizeof any_name, "%.*s*", length, term.start);
        if (*term.start != '!' && ct_term_matches(ct_span_of(any_name), domain, ""))
            return true;
    }
    return false;
}

/* A plan is code. Without a @key it is the command's; else it must be this user's or root's. Closes
 * @fd. */
static bool map_plan(long fd, const uint64_t *key, struct ct_plan *plan)
{
    struct stat file = {0};
    void *bytes = MAP_FAILED;

    if (fd < 0)
        return false;
    if (syscall(SYS_fstat, fd, &file) == 0 &&
        (key == NULL || file.st_uid == geteuid() || file.st_uid == 0))
        bytes = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, (int)fd, 0);
    syscall(SYS_close, fd);
    if (bytes == MAP_FAILED)
        return false;
    if (ct_plan_open(plan, bytes, file.st_size) && (key == NULL || plan->header->key == *key))
        return true;
    munmap(bytes, file.st_size);
    return false;
}

struct planning {
    const char *arguments[5];
    char *const *environment;
    long output;
    char *stack;
};

static int become_planner(void *data)
{
    const struct planning *planning = data;

    if (planning->output != STDOUT_FILENO)
        syscall(SYS_dup3, planning->output, STDOUT_FILENO, 0);
    syscall(SYS_fcntl, STDOUT_FILENO, F_SETFD, 0);
    syscall(SYS_dup3, syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY), STDERR_FILENO, 0);
    syscall(SYS_close_range, STDERR_FILENO + 1, UINT_MAX, 0);
    return (int)syscall(SYS_execve, planning->arguments[0], planning->arguments,
                        planning->environment);
}

static void run_child(int (*function)(void *), char *stack, int signal, struct planning *planning)
{
    int child =
        clone(function, stack + CHILD_STACK_SIZE, CLONE_VM | CLONE_VFORK | signal, planning);

    if (child > 0)
        syscall(SYS_wait4, child, NULL, __WALL, NULL);
}

/* After exec() any child would send SIGCHLD, so this one stands between. */
static int wait_for_planner(void *data)
{
    struct planning *planning = data;

    run_child(become_planner, planning->stack + CHILD_STACK_SIZE, SIGCHLD, planning);
    return 0;
}

/* Return a descriptor of what it has written, or -1. */
static long run_planner(const struct ct_request *request, const char *path, const char *domain)
{
    const uint64_t all_signals = UINT64_MAX;
    char planner[PATH_MAX];
    uint64_t old_mask;
    Dl_info self;

    if (dladdr((void *)run_planner, &self) == 0 || strrchr(self.dli_fname, '/') == NULL)
        return -1;
    snprintf(planner, sizeof planner, "%.*s/calltap/" CT_PLANNER,
             (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname);

    struct planning planning = {
        {planner, "module", path, domain, NULL},
        request->settings,
        syscall(SYS_memfd_create, "calltap-plan", MFD_CLOEXEC),
        ct_pages_map((size_t)2 * CHILD_STACK_SIZE),
    };

    /* The children share our memory, so the program's handlers must not run in them. */
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &old_mask, sizeof old_mask);
    if (planning.output >= 0 && planning.stack != NULL)
        run_child(wait_for_planner, planning.stack, 0, &planning);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old_mask, NULL, sizeof old_mask);
    ct_pages_unmap(planning.stack, (size_t)2 * CHILD_STACK_SIZE);
    return planning.output;
}

/* Return a descriptor, or a negative errno. */
static int ask_command(const struct ct_request *request, const struct ct_module *module,
                       const char *domain)
{
    char start[sizeof "18446744073709551615"];
    struct calltap_private_question question = {.words = {"plan", domain, start},
                                                PLANNING_PATIENCE_MS};

    snprintf(start, sizeof start, "%lu", module->start);
    return calltap_private_ask(request->session, &question) ?: question.fd;
}

static uint64_t key_of(const struct ct_module *module, const char *path, const char *domain)
{
    struct ct_notes notes = ct_notes_read(module->bias, module->segments, module->segment_count);
    struct stat file = {0};

    syscall(SYS_newfstatat, AT_FDCWD, path, &file, 0);
    return ct_plan_key(domain, notes.build_id, notes.build_id_size, &file);
}

const char *ct_request_get_plan(const struct ct_request *request, const struct ct_module *module,
                                const char *path, const char *domain, struct ct_plan *plan)
{
    int answer = ask_command(request, module, domain);
    char cached[PATH_MAX];

    if (answer != -ENOTCONN && answer != -ECHILD)
        return map_plan(answer, NULL, plan)
                   ? NULL
                   : "the command could not read its file, or gave no plan in time";

    uint64_t key = key_of(module, path, domain);

    snprintf(cached, sizeof cached, "%s/" CT_PLAN_NAME, value_of(request, PLANS),
             (unsigned long long)key);
    if (map_plan(syscall(SYS_openat, AT_FDCWD, cached, O_RDONLY | O_CLOEXEC | O_NONBLOCK), &key,
                 plan))
        return NULL;
    if (ct_seccomp_filters() != request->trusted_filters)
        return "the program has put itself under seccomp, which may forbid running " CT_PLANNER;
    if (map_plan(run_planner(request, path, domain), &key, plan))
        return NULL;
    return CT_PLANNER " could not be run, or could not read the file that was loaded";
}
