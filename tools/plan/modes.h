/* What the planner can be run for. Each returns the exit status. */
#ifndef PLAN_MODES_H
#define PLAN_MODES_H

#include <stdbool.h>

struct plan_request {
    const char *typed;  /* what the user has called the program */
    const char *filter; /* may be empty */
    const char *prototypes;
    bool wants_allocators;
};

/*
 * Plan for the program at @path. Print a CT_PLANNER_ANSWER: the folder of the plans, which may be
 * empty, and the filter with a domain in every term.
 */
int plan_launch(struct plan_request request, const char *path);

/* The same for a process's @modules, each a path and a domain. Their plans are in the answer, but
 * empty if no term names them. */
int plan_attach(struct plan_request request, char **modules);

/* Print the plan of one module, for the request in the environment. */
int plan_module(const char *path, const char *domain);

/* Print the functions of a file or a process. */
int plan_listing(const char *name, const char *filter);

#endif
