/* The plan of one loaded module, while it is being carried out. */
#include "probe/module_plan.h"

#include "probe/thunks.h"

#include <calltap/detail/code.h>

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DELETED " (deleted)"

static void tell_of(const struct ct_module_plan *job, const char *cause)
{
    char text[CT_PLAN_NOTICE_SIZE] = "";

    if (cause != NULL)
        snprintf(text, sizeof text, "%.64s is not probed: %s", job->domain, cause);
    else if (job->failures > 0)
        snprintf(text, sizeof text,
                 "planned functions of %.48s that are not probed: %u; %.64s, since %s", job->domain,
                 job->failures, job->first_failed, job->first_cause);
    calltap_notice(text);
}

static const char *find_program(char path[PATH_MAX])
{
    long length = syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, PATH_MAX - 1);

    /* That one is gone with the main thread, but only it names the program under qemu-user. */
    if (length < 0)
        length = syscall(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/exe", path, PATH_MAX - 1);
    long stem = length - (long)strlen(DELETED);

    path[length < 0 ? 0 : length] = '\0';
    if (stem > 0 && strcmp(path + stem, DELETED) == 0)
        path[stem] = '\0';
    return path;
}

bool ct_module_plan_open(struct ct_module_plan *job, const struct ct_module *module,
                         const struct ct_request *request)
{
    char program[PATH_MAX];
    const char *path = *module->name == '\0' ? find_program(program) : module->name;
    const char *file_name = basename(path);

    *job = (struct ct_module_plan){.module = module};
    if (*path == '\0' || ct_module_is_exempt(module))
        return false;
    snprintf(job->domain, sizeof job->domain, "%.*s", (int)ct_domain_length(file_name), file_name);
    if (!ct_request_names(request, job->domain))
        return false;

    const char *cause = ct_request_get_plan(request, module, path, job->domain, &job->plan);

    if (cause != NULL)
        tell_of(job, cause);
    else if (job->plan.header->function_count > 0)
        ct_thunks_avoid(module->bias + job->plan.header->runtime_start,
                        job->plan.header->runtime_size);
    return cause == NULL;
}

void ct_module_plan_close(struct ct_module_plan *job, const char *cause)
{
    tell_of(job, cause);
    munmap((void *)job->plan.header, job->plan.size);
}

void ct_module_plan_fail(struct ct_module_plan *job, const struct ct_plan_function *function,
                         const char *cause)
{
    if (job->failures++ == 0) {
        job->first_failed = job->plan.texts + function->name;
        job->first_cause = cause;
    }
}

uintptr_t ct_module_plan_address(const struct ct_module_plan *job,
                                 const struct ct_plan_function *function)
{
    return job->module->bias + function->address + function->patch.offset;
}

const char *ct_module_plan_check_place(const struct ct_module_plan *job,
                                       const struct ct_plan_function *function)
{
    const struct ct_patch *patch = &function->patch;
    uintptr_t address = ct_module_plan_address(job, function);

    if (ct_module_segment(job->module, address, patch->length, PF_X) == NULL ||
        (patch->padding != 0 && ct_module_segment(job->module, address + patch->padding,
                                                  CALLTAP_PRIVATE_LONG_JUMP, PF_X) == NULL))
        return "it is not in the module's code";
    return NULL;
}

const char *ct_module_plan_check_code(const struct ct_module_plan *job,
                                      const struct ct_plan_function *function)
{
    const char *cause = ct_module_plan_check_place(job, function);

    if (cause == NULL && memcmp((const void *)ct_module_plan_address(job, function),
                                function->patch.bytes, function->patch.length) != 0)
        return "its code is not that of the file, as with a breakpoint in it";
    return cause;
}

struct ct_probe_description ct_module_plan_describe(const struct ct_module_plan *job,
                                                    const struct ct_plan_function *function,
                                                    struct ct_signature *signature)
{
    ct_plan_get_signature(&job->plan, function, signature);
    return (struct ct_probe_description){
        job->domain,
        job->plan.texts + function->name,
        job->plan.texts + function->file,
        function->line,
        job->module->bias + function->address,
        signature,
        function->flags & CT_FUNCTION_DOES_NOT_RETURN,
    };
}
