/* The name of a C++ function with its classes and namespaces, out of __PRETTY_FUNCTION__. */
#ifndef CT_QUALIFIED_NAME_H
#define CT_QUALIFIED_NAME_H

#include <stdbool.h>
#include <stddef.h>

/*
 * From "T geo::Box<T>::get(int) const [with T = int]", write "geo::Box::get". Return false if
 * there is no name, or no room for it.
 */
bool ct_qualified_name(const char *pretty, char *name, size_t size);

#endif
