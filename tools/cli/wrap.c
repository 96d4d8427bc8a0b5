/* calltap wrap: the way to the generator, which is a program of its own. */
#include "tools/cli/cli.h"
#include "tools/cli/wrappers.h"

#include <errno.h>
#include <unistd.h>

int command_wrap(char **argv)
{
    g_autofree char *generator = find_installed("calltap-wrap");

    execv(generator, argv);
    return cli_say(
        STATUS_FAILED,
        "cannot run %s: %s; it is built only with libclang (Debian package: libclang-dev)",
        generator, g_strerror(errno));
}
