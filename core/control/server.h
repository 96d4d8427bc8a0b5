/*
 * The two control threads. The listener has a descriptor table of its own, so the program can
 * neither close its sockets nor find their numbers taken. The worker shares the program's table,
 * as the plug-ins that it starts and stops expect.
 */
#ifndef CT_SERVER_H
#define CT_SERVER_H

#include "core/control/request.h"

/* One piece of work that the listener hands to the worker. */
struct ct_work_item {
    const struct ct_request *request; /* NULL to end the lease */
    calltap_plugin *lease;
    char *reply; /* for the listener to free; NULL for lack of memory */
    size_t reply_size;
};

/* From the listener: wait until the worker has done @work_item. */
void ct_worker_do(struct ct_work_item *work_item);

/* Start a detached thread that takes none of the program's signals. */
int ct_control_thread_start(void *(*run)(void *argument), void *argument);

/* Serve clients until only the control threads are left. */
void ct_listen(int socket_fd);

#endif
