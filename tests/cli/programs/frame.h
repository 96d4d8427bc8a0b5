/* Marks a function that keeps its own frame on the stack, under its own name. */
#ifndef FRAME_H
#define FRAME_H

#ifdef __clang__
#define OWN_FRAME __attribute__((noinline, optnone))
#else
#define OWN_FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#endif
