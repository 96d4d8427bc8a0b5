/* The command's side of probes and imports. The planner, a program of its own, does the work. */
#ifndef CLI_PROBING_H
#define CLI_PROBING_H

#include "tools/attach/image.h"
#include "tools/cli/cli.h"

/* What -w takes to make sites of a program's imports. */
#define IMPORTS_WRAPPER "imports"

/* --probe and --prototype. */
extern const GOptionEntry probing_options[];

/* One more, as if the user had asked for it. It takes over @term; @prototype may be NULL. */
void probing_add(char *term, const char *prototype);

/* The allocators' functions that no wrapper sees. False if this calltap has no probes. */
bool probing_add_allocators(void);

/* All terms so far, for the caller to free. */
char *probing_filter(void);

bool probing_is_asked_for(void);

/* Whether "-w @name" means the imports. */
bool probing_means_imports(const char *name);

/* The path of the probe library, for the caller to free; or NULL if calltap has none. */
char *probing_find_library(void);

/* Say that calltap has none, and return a status. */
int probing_say_missing(void);

/* Return a status, after saying what is wrong with the options. */
int probing_check(void);

/* Plan for @program, which the user called @typed. Return a status. */
int probing_plan(const char *program, const char *typed);

/* Put the result into the environment. */
void probing_export(bool has_imports);

/* Plan for the modules of a running process. Return a status. */
int probing_plan_process(const struct image *image);

/* After that: the filter with a domain in every term, or ""; and the prototypes, for the caller to
 * free. */
const char *probing_resolved_filter(void);
char *probing_prototypes(void);

/* A descriptor of the plan for that filter and the module at @path, which stays open; or -1. */
int probing_plan_module(const char *path, const char *domain);

/* Become the planner, to list the functions of @name. Returns only on failure. */
int probing_list(const char *name, const char *filter);

#endif
