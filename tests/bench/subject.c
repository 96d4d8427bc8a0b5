/* The shared library that the benchmark calls. */
#include "subject.h"

#include "bare.h"

int subject_plain(int value)
{
    return value + 1;
}

static __attribute__((noinline)) int call_in_bare_layer(int value)
{
    bare_enter(&value);
    value++;
    bare_leave(&value);
    return value;
}

int subject_bare(int value)
{
    return __builtin_expect(bare_prologue != NULL, 0) ? call_in_bare_layer(value) : value + 1;
}

static int subject_traced_impl(int value)
{
    return value + 1;
}

CALLTAP_DEFINE_API(subject, SUBJECT_API)
