/* Giving each of the user's terms a domain, and checking it against the modules that are known. */
#ifndef PLAN_RESOLVE_H
#define PLAN_RESOLVE_H

#include "tools/plan/terms.h"

struct resolution {
    const char *typed;  /* the program's name on the command line */
    GPtrArray *modules; /* the program first; a path in a term adds one */
    GArray *terms;
    bool is_running;
    bool awaits_modules; /* a term may match in a module that is not known yet */
    bool has_said_stripped;
};

/* Add the terms that @term stands for. Return false after saying what is wrong. */
bool resolve_term(struct resolution *resolution, struct term term);

/* Say what a resolved term will miss. False if it names a module or a function that is refused. */
bool resolve_check(const struct resolution *resolution, const struct term *term);

#endif
