/* The command's end of a connection to a process. Failures are said on standard error. */
#ifndef CLI_CHANNEL_H
#define CLI_CHANNEL_H

#include "tools/attach/questions.h"

enum {
    CHANNEL_PATIENCE_MS = 30000,
};

struct channel {
    int fd;
    pid_t pid;
    uid_t user;          /* who makes its traces: the process's on a resident channel, else we */
    struct image *image; /* NULL on a resident channel */
    struct services *services;
    bool has_asked; /* a resident channel takes one request for each connection */
    bool has_hung_up;
    unsigned other_sessions;
};

/* It takes over @fd, and @image if there is one. */
struct channel *channel_new(int fd, const struct target *process, struct image *image,
                            struct services *services);

/* The reply's lines before the last, each as its fields; or NULL. A remark of the process is said.
 */
GPtrArray *channel_ask(struct channel *channel, const char *verb, const char *argument);
GPtrArray *channel_await_reply(struct channel *channel);

/* The same where only success matters. @fd goes along, unless it is -1. */
bool channel_tell(struct channel *channel, const char *verb, const char *argument, int fd);

/* @words, up to a NULL, as one argument for the caller to free. */
char *channel_join(const char *const *words);

/* Answer what the process has asked, if anything. False once it has closed its end. */
bool channel_serve(struct channel *channel);

/* Have the process take out what was put in, wait until it has, and free @channel. */
void channel_close(struct channel *channel);

/* The first and the last step of that. */
void channel_hang_up(struct channel *channel);
void channel_free(struct channel *channel);

/* The fields after the first, if that is @kind and there are @count of them; else NULL. */
char **line_of_kind(char **line, const char *kind, unsigned count);

/* Printable. */
char *command_of(pid_t pid);

#endif
