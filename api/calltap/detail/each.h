/* Preprocessor steps: pasting, and applying a macro to each of 0 to 20 arguments. */
#ifndef CALLTAP_DETAIL_EACH_H
#define CALLTAP_DETAIL_EACH_H

#define CALLTAP_PASTE_(left, right) CALLTAP_PASTE_NOW_(left, right)
#define CALLTAP_PASTE_NOW_(left, right) left##right
#define CALLTAP_COMMA_() ,
#define CALLTAP_NOTHING_()

/* clang-format off */
/*
 * Optional sites go into projects that build with -pedantic. Of the two pairs, the second is for
 * statements, which gcc accepts as they are.
 */
#if defined(CALLTAP_OPTIONAL) && defined(__clang__)
#define CALLTAP_QUIET_ _Pragma("clang diagnostic push")                     \
    _Pragma("clang diagnostic ignored \"-Wpedantic\"")                      \
    _Pragma("clang diagnostic ignored \"-Wlong-long\"")
#define CALLTAP_END_QUIET_ _Pragma("clang diagnostic pop")
#define CALLTAP_QUIET_STATEMENT_ CALLTAP_QUIET_
#define CALLTAP_END_QUIET_STATEMENT_ CALLTAP_END_QUIET_
#else
#ifdef CALLTAP_OPTIONAL
#define CALLTAP_QUIET_ _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wpedantic\"")
#define CALLTAP_END_QUIET_ _Pragma("GCC diagnostic pop")
#else
#define CALLTAP_QUIET_
#define CALLTAP_END_QUIET_
#endif
#define CALLTAP_QUIET_STATEMENT_
#define CALLTAP_END_QUIET_STATEMENT_
#endif
/* clang-format on */

/* How many arguments follow the first. */
#define CALLTAP_COUNT_(first, ...)                                                                 \
    CALLTAP_PICK_(first, ##__VA_ARGS__, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, \
                  4, 3, 2, 1, 0, ~)
#define CALLTAP_PICK_(first, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, \
                      a16, a17, a18, a19, a20, picked, ...)                                    \
    picked

/* void if no argument follows the first, else nothing. */
#define CALLTAP_VOID_IF_NONE_(first, ...) \
    CALLTAP_PICK_VOID_(CALLTAP_NOTHING_, first, ##__VA_ARGS__)()
#define CALLTAP_PICK_VOID_(N, first, ...)                                                        \
    CALLTAP_PICK_(first, ##__VA_ARGS__, N, N, N, N, N, N, N, N, N, N, N, N, N, N, N, N, N, N, N, \
                  N, CALLTAP_VOID_, ~)
#define CALLTAP_VOID_() void

/* STEP(context, argument) for each argument, with BETWEEN() between them. */
#define CALLTAP_EACH_(STEP, BETWEEN, context, ...)                        \
    CALLTAP_PASTE_(CALLTAP_EACH_, CALLTAP_COUNT_(context, ##__VA_ARGS__)) \
    (STEP, BETWEEN, context, ##__VA_ARGS__)

#define CALLTAP_EACH_0(S, B, c, ...)
#define CALLTAP_EACH_1(S, B, c, x) S(c, x)
#define CALLTAP_EACH_2(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_1(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_3(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_2(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_4(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_3(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_5(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_4(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_6(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_5(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_7(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_6(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_8(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_7(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_9(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_8(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_10(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_9(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_11(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_10(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_12(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_11(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_13(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_12(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_14(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_13(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_15(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_14(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_16(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_15(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_17(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_16(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_18(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_17(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_19(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_18(S, B, c, __VA_ARGS__)
#define CALLTAP_EACH_20(S, B, c, x, ...) S(c, x) B() CALLTAP_EACH_19(S, B, c, __VA_ARGS__)

#endif
