/* The function that wrappers and peers trace from outside. */
#ifndef BENCH_PLAIN_H
#define BENCH_PLAIN_H

int subject_plain(int value);

#endif
