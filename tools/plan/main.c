/* calltap-plan, which reads symbols, DWARF and code so that a probed program never has to. */
#include "format/plan.h"
#include "tools/cli/cli.h"
#include "tools/plan/modes.h"

#include <calltap/site.h>

#include <errno.h>
#include <signal.h>
#include <stdio.h>

enum {
    REQUEST_WORDS = 4,
};

static struct plan_request request_of(char **words)
{
    return (struct plan_request){words[0], words[1], words[2], *words[3] != '\0'};
}

static bool is_filter(const char *filter)
{
    return calltap_filter_match(filter, "", "") >= 0 || cli_say(false, "%s", calltap_last_error());
}

static int run(const char *mode, char **operands)
{
    unsigned count = g_strv_length(operands);

    if (strcmp(mode, "module") == 0 && count == 2)
        return plan_module(operands[0], operands[1]);
    if (strcmp(mode, "list") == 0 && count == 2)
        return is_filter(operands[1]) ? plan_listing(operands[0], operands[1]) : STATUS_USAGE;
    if (count >= REQUEST_WORDS && *operands[1] != '\0' && !is_filter(operands[1]))
        return STATUS_USAGE;
    if (strcmp(mode, "launch") == 0 && count == REQUEST_WORDS + 1)
        return plan_launch(request_of(operands), operands[REQUEST_WORDS]);
    if (strcmp(mode, "attach") == 0 && count > REQUEST_WORDS && count % 2 == 0)
        return plan_attach(request_of(operands), operands + REQUEST_WORDS);
    return cli_say(STATUS_USAGE,
                   CT_PLANNER " is run by calltap; see --probe and 'calltap list --functions'");
}

int main(int argc, char **argv)
{
    /* It waits for children, whatever the program that started it does with its own. */
    signal(SIGCHLD, SIG_DFL);

    int status = argc > 1 ? run(argv[1], argv + 2) : run("", argv + argc);

    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_say(STATUS_FAILED, "cannot write the output: %s", g_strerror(errno));
    return status;
}
