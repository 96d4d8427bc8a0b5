/* The texts that name a plug-in and its options. Every result is for the caller to free. */
#ifndef CLI_SPECS_H
#define CLI_SPECS_H

#include <glib.h>
#include <stdbool.h>

#define DATED_FOLDER "calltap-%Y%m%d-%H%M%S"

/* @text as one value in a plug-in's options. */
char *spec_escape(const char *text);

/* For a process in another folder, with its paths still starting from this one. */
char *spec_anchor(const char *text);

/* With @value for @key, unless it has one or that is NULL. */
char *spec_with_default(const char *text, const char *key, const char *value);

/* The value of @key, or for NULL the plug-in's name; or NULL. */
char *spec_part(const char *text, const char *key);

/* Whether it is the profiler or the sampler; and whether it takes samples. */
bool spec_writes_traces(const char *text);
bool spec_samples(const char *text);

bool spec_has_expressions(const char *text);

/* Whether it follows the heap; and that or locks. */
bool spec_follows_heap(const char *text);
bool spec_follows_holders(const char *text);

/* spec_with_default() for each key and value. */
char *spec_with_defaults(const char *text, const char *const (*options)[2], size_t count);

#endif
