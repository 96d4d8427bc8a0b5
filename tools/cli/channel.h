/* The command's end of a process's control channel. Failures are said on standard error. */
#ifndef CLI_CHANNEL_H
#define CLI_CHANNEL_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct channel {
    int fd;
    pid_t pid;
    uid_t user; /* whom the process runs as */
};

bool channel_open(struct channel *channel, const char *pid_text);

/* The reply's lines before the last, each as its fields; or NULL. A remark of the process is said.
 */
GPtrArray *channel_ask(struct channel *channel, const char *verb, const char *argument);

/* End a lease, and wait until the process has unloaded it or left it to drain. */
void channel_close(struct channel *channel);

/* The fields after the first, if that is @kind and there are @count of them; else NULL. */
char **line_of_kind(char **line, const char *kind, unsigned count);

/* The pids that can be controlled. Endpoints of dead processes are removed on the way. */
GArray *channel_find_all(void);

/* Printable. */
char *command_of(pid_t pid);

#endif
