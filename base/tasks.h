/* What /proc says about the threads of this process. None of it uses malloc(). */
#ifndef CT_TASKS_H
#define CT_TASKS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Without a descriptor. 0 if it cannot tell. */
unsigned ct_task_count(void);

void ct_tasks_visit(void (*visit)(pid_t tid, void *data), void *data);

/* Whether it is one of calltap's own. */
bool ct_task_is_own(pid_t tid);
bool ct_task_has_own_name(pid_t tid, const char *name);

/* Whether it blocks @number or is in sigwait(), so that it might take a sample for a message. */
bool ct_task_refuses(pid_t tid, int number);

bool ct_task_exists(pid_t tid);

/* Empty if it cannot be read. */
void ct_task_name(pid_t tid, char *name, size_t size);

struct ct_system_call {
    long number;
    uintptr_t arguments[6];
    uintptr_t stack_pointer;
    uintptr_t pc;
};

/* False unless it is in one. */
bool ct_task_system_call(pid_t tid, struct ct_system_call *call);

/* Whether it waits in a system call, or is a main thread that has ended. */
bool ct_task_is_asleep(pid_t tid);

/* Whether the calling thread is one that a command has started. A constructor can ask this. */
bool ct_task_is_attaching(void);

/* Whether main has called pthread_exit(), and only calltap's threads are left. */
bool ct_tasks_have_ended(void);

#endif
