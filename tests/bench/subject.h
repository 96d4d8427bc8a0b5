/* The shared library that the benchmark calls: one trivial function, plain and traced. */
#ifndef BENCH_SUBJECT_H
#define BENCH_SUBJECT_H

#include "plain.h"

#include <calltap/api.h>
int subject_bare(int value);

#define SUBJECT_API(FN, VOID_FN) FN(int, subject_traced, (int, value))

CALLTAP_DECLARE_API(subject, SUBJECT_API)

#endif
