/* The sockets of processes that have a resident channel. */
#ifndef CLI_ENDPOINTS_H
#define CLI_ENDPOINTS_H

#include <glib.h>
#include <sys/types.h>

/* A connection, or -1. */
int endpoint_connect(pid_t pid);

/* The pids of those that answer. Endpoints of dead processes are removed on the way. */
GArray *endpoints_find_all(void);

#endif
