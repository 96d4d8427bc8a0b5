/*
 * Programs to attach to, which know nothing of calltap. Each writes its pid to "pid" when it is
 * ready, and ends with status 0 once there is a file "stop", unless it has noticed something.
 */
#ifndef TEST_ATTACHED_H
#define TEST_ATTACHED_H

#define SCENARIO_LAST_ERROR strerror(errno)
#include "frame.h"
#include "scenario.h"

#include <signal.h>

/* NOLINTBEGIN(bugprone-signal-handler): some scenarios are about handlers that do too much */
static inline void announce(void)
{
    char pid[16] = "";
    FILE *file = fopen("pid.new", "w");

    /* As whoever mounted /proc knows it. */
    REQUIRE(file != NULL && readlink("/proc/self", pid, sizeof pid - 1) > 0);
    fprintf(file, "%s\n", pid);
    fclose(file);
    rename("pid.new", "pid");
}

static inline bool is_told(const char *file)
{
    return access(file, F_OK) == 0;
}

static inline void await(const char *file)
{
    while (!is_told(file))
        usleep(2000);
}

/* NOLINTEND(bugprone-signal-handler) */

static inline void touch(const char *file)
{
    fclose(fopen(file, "w"));
}

#endif
