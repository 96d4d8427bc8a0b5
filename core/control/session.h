/* The sessions of commands that have attached: see <calltap/detail/attach.h>. */
#ifndef CT_SESSION_H
#define CT_SESSION_H

#include "base/descriptor.h"
#include "core/control/client.h"
#include "core/registry/error.h"

#include <pthread.h>

enum {
    CT_MAX_SESSIONS = 8,
};

/* They change between ct_work_begin() and ct_work_end(). Any thread may read the atomic fields. */
struct ct_session {
    _Atomic uint64_t serial; /* 0 in a free place */
    _Atomic pid_t pid;
    atomic_bool is_forking;  /* and its command wants the child */
    atomic_bool was_unheard; /* its last question timed out */
    bool misses_children;
    int unread_size; /* of its questions, at the last fork */
    int64_t unread_since_ms;
    struct ct_descriptor connection;
    struct ct_line_pipe pipe;
    pthread_t thread;
    struct ct_client client;
};

extern struct ct_session ct_sessions[CT_MAX_SESSIONS];

/* Have every session end but the one with @serial, which may be 0. */
void ct_sessions_end_others(uint64_t serial);

/* question.c: ask, and return the socket on which the answer will come; or a negative errno. */
int ct_session_pose(struct ct_session *session, const char *const *words);

/* question.c: before a fork. A child's timeouts are its own, and it cannot tell its parent. */
bool ct_session_seems_stopped(struct ct_session *session);

/* question.c: from now on, warnings go to the commands where the program should not see them. */
void ct_sessions_take_warnings(bool is_library_new);

#endif
