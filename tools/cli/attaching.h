/* Getting into a running process, with the sites that the user has chosen. Failures are said. */
#ifndef CLI_ATTACHING_H
#define CLI_ATTACHING_H

#include "tools/cli/channel.h"

struct visit {
    const char *without_calltap; /* if not NULL, what to say of a process that has none, instead of
                                    attaching */
    bool wants_sites;            /* so one with optional sites is attached to all the same */
    bool needs_session;          /* a resident channel will not do */
    bool samples;
    void (*while_waiting)(void *data); /* see struct image */
    void *waiting_data;
    bool is_quiet_if_gone;

    int status; /* of a failure */
    bool has_no_calltap;
};

/* The one set that all channels share. */
struct services *attaching_services(void);

/* The pid in @text, once it runs the program that it was started for; or 0. */
pid_t attaching_await_start(const char *text, int *status);

/* NULL on failure. */
struct channel *attaching_open(pid_t pid, struct visit *visit);

/* With the verb "load" or "lease". */
bool attaching_start_plugin(struct channel *channel, const char *verb, const char *spec);

#endif
