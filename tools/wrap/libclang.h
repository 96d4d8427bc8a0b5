/* The parts of the generator that speak in libclang's types. */
#ifndef WRAP_LIBCLANG_H
#define WRAP_LIBCLANG_H

#include <calltap/site.h>

#include <clang-c/Index.h>
#include <glib.h>
#include <stdbool.h>

/* libclang.c */

/* A copy of @string, which is disposed of. */
char *take(CXString string);

/* Return NULL after printing the errors. */
CXTranslationUnit parse_source(const char *source, const GPtrArray *flags);

/* Whether @type only stands in for one of gcc's, and so says nothing of its values. */
bool is_stand_in(CXType type);

/* @spelling, which is freed, with gcc's names in place of the stand-ins. */
char *restore_type_names(char *spelling);

/* parse.c */

bool is_array(CXType type);

/* Of an array or a pointer. */
CXType inner_type(CXType type);

enum calltap_type classify(CXType type);

/* As in struct calltap_hints; NULL unless it is an enum. */
char *enumerators_of(CXType type);

/* details.c */

/* See base/details.h; or NULL. */
const char *details_of(CXType type, bool is_result);

/* abi.c */

/* Why a wrapper might not pass on the calls of @function exactly, or NULL. */
const char *find_abi_obstacle(CXCursor function, const char *declaration);

#endif
