/* Writing the details of a type (see base/details.h), for the wrapper generator and the planner. */
#ifndef DETAILS_WRITER_H
#define DETAILS_WRITER_H

#include "base/details.h"

#include <glib.h>

struct details_writer;

/* Append the size of the struct @handle, and its fields. It is @hops pointers from the value. */
typedef void details_fields(struct details_writer *writer, void *handle, unsigned hops,
                            GString *text);

struct details_writer *details_writer_new(details_fields *write_fields, size_t handle_size);

/* Append a reference to a struct, of which @identity says all that tells it from others. */
void details_add_struct(struct details_writer *writer, GString *text, const char *identity,
                        const void *handle, unsigned hops);

/* Append up to a field's type, unless no expression could name the field. */
bool details_begin_field(GString *text, const char *name, uint64_t first_bit, uint64_t width,
                         uint64_t size);

void details_add_integer(GString *text, enum ct_detail_kind kind, uint64_t size,
                         const char *enumerators);

/*
 * Free @writer, and give the details that start with @type, which are never freed. NULL where they
 * would add nothing to what a value's description has anyway.
 */
const char *details_finish(struct details_writer *writer, const char *type);

/* What the name of a typedef or a struct tells. */
bool details_names_characters(const char *name);
bool details_names_mode(const char *name);
bool details_names_socket_address(const char *name);

#endif
