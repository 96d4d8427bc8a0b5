/* Running a program with libcalltap, wrappers and plug-ins, by way of its environment. */
#ifndef CLI_LAUNCH_H
#define CLI_LAUNCH_H

#include "tools/cli/cli.h"

/* How ctl and top get in. */
enum control {
    CONTROL_NONE,
    CONTROL_BY_ATTACHING, /* or by the resident channel, if that will be denied */
    CONTROL_RESIDENT,
};

/* Check the choices, the probes and @command. Return a status, after saying what is wrong. */
int launch_check(char **command);

/* Become @command, with @first_plugin, if not NULL, before the others. Returns only on failure. */
int launch(char **command, const char *first_plugin, enum control control);

#endif
