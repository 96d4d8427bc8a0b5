/* What the planner can be run for. Each returns the exit status. */
#ifndef PLAN_MODES_H
#define PLAN_MODES_H

/*
 * Plan for the program at @path, which the user called @typed. Print a CT_PLANNER_ANSWER: the
 * folder of the plans, which may be empty, and the filter with a domain in every term.
 */
int plan_launch(const char *typed, const char *filter, const char *prototypes, const char *path);

/* The same for a process's @modules, each a path and a domain. Their plans are in the answer, but
 * empty if no term names them. */
int plan_attach(const char *typed, const char *filter, const char *prototypes, char **modules);

/* Print the plan of one module, for the request in the environment. */
int plan_module(const char *path, const char *domain);

/* Print the functions of a file or a process. */
int plan_listing(const char *name, const char *filter);

#endif
