/* Runs a command under a seccomp filter: confined kills|fails CALL COMMAND... */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned number_of(const char *name)
{
    static const struct {
        const char *name;
        unsigned number;
    } calls[] = {{"ptrace", SYS_ptrace},
                 {"socketpair", SYS_socketpair},
                 {"perf_event_open", SYS_perf_event_open},
                 {"connect", SYS_connect}};

    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (strcmp(calls[i].name, name) == 0)
            return calls[i].number;
    }
    _exit(2);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;

    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number_of(argv[2]), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, strcmp(argv[1], "kills") == 0 ? SECCOMP_RET_KILL_PROCESS
                                                                : SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){sizeof steps / sizeof *steps, steps}) == 0)
        execvp(argv[3], argv + 3);
    return 2;
}
