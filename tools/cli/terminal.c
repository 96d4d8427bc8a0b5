/* Standard output as a screen. */
#include "tools/cli/terminal.h"

#include "tools/cli/cli.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct screen terminal_open(void)
{
    struct screen screen = {.stream = stdout};
    struct winsize size;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        screen.width = size.ws_col;
    return screen;
}

int terminal_close(struct screen *screen, int status)
{
    if (fflush(screen->stream) != 0 || ferror(screen->stream))
        return cli_say(STATUS_FAILED, "cannot write the output: %s", g_strerror(errno));
    return status;
}
