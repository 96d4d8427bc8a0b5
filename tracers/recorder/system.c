/* System services in the forms that are safe inside a traced call. */
#include "tracers/recorder/system.h"

#include "format/layout.h"
#include "format/numbered.h"

#include <calltap/detail/attach.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    COMMAND_PATIENCE_MS = 2000,
};

int ct_create_trace(uint64_t session, const char *stem, int flags, char path[PATH_MAX])
{
    struct calltap_private_question question = {
        {"file", stem}, COMMAND_PATIENCE_MS, path, PATH_MAX, -1};

    if (session == 0)
        return ct_create_numbered(stem, flags, path);
    snprintf(path, PATH_MAX, "%s" CT_TRACE_SUFFIX, stem);

    int status = calltap_private_ask(session, &question);

    if (status < 0 || question.fd < 0)
        return status < 0 ? status : -EMFILE;
    syscall(SYS_fcntl, question.fd, F_SETFL, flags);
    return question.fd;
}

void ct_remove_trace(uint64_t session, const char *path)
{
    struct calltap_private_question question = {.words = {"remove", path}, COMMAND_PATIENCE_MS};

    if (session == 0)
        syscall(SYS_unlinkat, AT_FDCWD, path, 0);
    else
        calltap_private_ask(session, &question);
}

uint64_t ct_file_size_limit(void)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};

    getrlimit(RLIMIT_FSIZE, &limit);
    return limit.rlim_cur;
}

const char *ct_error_text(int error)
{
    return strerrordesc_np(error) ?: "unknown error";
}
