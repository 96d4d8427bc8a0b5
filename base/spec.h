/* The text that names a plug-in and its options: NAME[:KEY=VALUE,...]. */
#ifndef CT_SPEC_H
#define CT_SPEC_H

#include <calltap/plugin.h>

/* Every plug-in takes these keys, and "filter". One that declares the second sees to it itself. */
#define CT_BASE_FOLDER_KEY "relative-to"
#define CT_CONDITION_KEY "where"

enum {
    CT_MAX_SPEC = 131072,
};

struct ct_spec {
    const char *name;
    const char *settings; /* keys and values in turn, each ending in a zero; then an empty key */
};

/* The bytes that ct_spec_parse() needs for @text. */
size_t ct_spec_storage_size(const char *text);

/* Return 0, or -EINVAL with a message. @spec points into @storage. */
int ct_spec_parse(const char *text, char *storage, struct ct_spec *spec);

/* Refuse a key that is neither in @options, which may be NULL, nor common to all; and a bad filter.
 */
int ct_spec_check(const struct ct_spec *spec, const struct calltap_option *options);

/* The last value given for @key, in any letter case, or NULL. */
const char *ct_spec_value(const struct ct_spec *spec, const char *key);

const struct calltap_option *ct_option_find(const struct calltap_option *options, const char *key);

#endif
