/* What keeps the optimiser from taking a function of a test away. */
#ifndef FRAME_H
#define FRAME_H

/* It is really called, under its own name and with its own parameters. */
#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

/* It also keeps its frame on the stack during its last call. */
#ifdef __clang__
#define OWN_FRAME __attribute__((noinline, optnone))
#else
#define OWN_FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#endif
