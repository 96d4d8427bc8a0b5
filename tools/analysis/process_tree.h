/* The recorded processes as parents and children. */
#ifndef ANALYSIS_PROCESS_TREE_H
#define ANALYSIS_PROCESS_TREE_H

#include "tools/read/model.h"

/* One process, which has a trace for each program that it ran, and for each piece. */
struct process_node {
    GPtrArray *traces; /* of struct process, in order of time */
    const struct process *last;
    struct process_node *parent; /* NULL if that was not recorded */
    GPtrArray *children;
    unsigned depth;
    double start_ns; /* on the wall clock */
    double duration_ns;
    double cpu_ns;   /* may be unknown */
    unsigned signal; /* that killed it, if its parent learned of that; else 0 */
};

/* Each node comes before its children, and of two siblings the one that took longer is first. */
GPtrArray *process_tree_of(const GPtrArray *processes);

/* With its status. A signal may still come after exit() has begun. */
bool process_node_has_exited(const struct process_node *node);

/* Such as "exit 0" or "SIGKILL", for the caller to free; NULL if that is not known. */
char *process_node_ending(const struct process_node *node);

/* The processes that ended in one program. */
struct program_totals {
    const char *name;
    unsigned count;
    unsigned failures;
    double duration_ns;
    double longest_ns;
    double cpu_ns;
};

/* An array of those, with the most CPU time first. */
GArray *programs_of(const GPtrArray *tree);

#endif
