/* A profiler and plug-ins in running processes, which live as long as our connections to those. */
#ifndef CLI_WINDOW_H
#define CLI_WINDOW_H

#include "tools/cli/attaching.h"

struct window;

/* --children. */
extern const GOptionEntry children_options[];
bool window_takes_children(void);

/*
 * Open one on the process @pid. Once that is reached, @make_profiler gives the profiler with its
 * options, whose traces @user will make; or NULL. Return NULL with a *@status, after saying why.
 */
struct window *window_open(const char *pid, bool samples,
                           char *(*make_profiler)(uid_t user, void *data), void *data, int *status);

/* Of the process that the user has named. */
pid_t window_pid(const struct window *window);

/* How many it is open on. */
unsigned window_size(const struct window *window);

enum wakening {
    WAKE_TIMEOUT,
    WAKE_INPUT,
    WAKE_END, /* an interrupt, or the end of the last process */
};

/* Serve it for @ns, which may be infinite, or until @input_fd (-1 for none) can be read. */
enum wakening window_wait(struct window *window, double ns, int input_fd);

/* Wait until the processes are as they were. Return a status. */
int window_close(struct window *window);

/* All of that, with the options of record, for the time that @duration gives, if any. */
int window_record(const char *pid, const char *duration);

#endif
