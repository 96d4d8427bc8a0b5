/* What /proc says about another process. Texts and arrays are for the caller to free. */
#ifndef ATTACH_PROCESS_H
#define ATTACH_PROCESS_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct target {
    pid_t pid;
    pid_t tid; /* of a live thread, through which /proc is read: the first may have ended */
    uid_t user;
};

/* Set *@error, and return false. */
bool attach_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* @pid may be that of any of its threads. False if it is gone, or has ended. */
bool process_find(struct target *process, pid_t pid);

char *proc_path(pid_t tid, const char *name);

/* "" if it cannot be read. @size may be NULL. */
char *proc_read(pid_t tid, const char *name, gsize *size);

/* Empty if it cannot be read. */
GBytes *proc_auxiliary_vector(pid_t tid);

/* The last number in a line of "status", such as "NSpid"; -1 if there is no such line. */
long proc_status_number(pid_t tid, const char *key);

/* 'S', 'T' and so on; 0 if it is gone. */
char proc_state(pid_t tid);

bool proc_is_named(pid_t tid, const char *prefix);

/* Whether its file @name, such as "ns/net", is also ours. */
bool proc_shares(pid_t tid, const char *name);

double proc_age_seconds(pid_t pid);

/* Whether it has run no program since it was forked. */
bool proc_is_fresh_fork(pid_t pid);

/* These hold pid_t. */
GArray *process_threads(const struct target *process);
GArray *process_children(pid_t pid);
GArray *process_list_all(void);

unsigned process_count_threads_named(const struct target *process, const char *prefix);

#endif
