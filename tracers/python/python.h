/* The logical frames of CPython, by way of the public hook. Safe in a signal handler. */
#ifndef CT_PYTHON_H
#define CT_PYTHON_H

#include <link.h>

/* If @module is a CPython, make its frames appear from now on, or say why they will not. */
void ct_python_examine(const struct link_map *module, const char *path);

#endif
