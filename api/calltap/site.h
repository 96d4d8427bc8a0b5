/* What a tracer can learn about a site. Everything here is lock-free and works from anywhere. */
#ifndef CALLTAP_SITE_H
#define CALLTAP_SITE_H

#include <calltap/base.h>

CALLTAP_BEGIN_DECLS_

/** Functions and scopes have a duration; all other kinds run prologues only. */
enum calltap_kind {
    CALLTAP_KIND_FUNCTION = 1,  /* arguments and result as declared */
    CALLTAP_KIND_SCOPE,         /* no arguments */
    CALLTAP_KIND_MARK,          /* no arguments */
    CALLTAP_KIND_COUNTER,       /* value */
    CALLTAP_KIND_REQUEST_BEGIN, /* id, value */
    CALLTAP_KIND_REQUEST_STEP,  /* id, value */
    CALLTAP_KIND_REQUEST_END,   /* id */
    CALLTAP_KIND_LOG,           /* the name is the format; one argument for each value */
    CALLTAP_KIND_LOG_AT,        /* the same, after a first argument with the time */
    CALLTAP_KIND_NORETURN,      /* a wrapped function that may not return, such as execve() */
};

/** How to read a value; its size tells the types of one class apart. */
enum calltap_type {
    CALLTAP_TYPE_SIGNED = 1,
    CALLTAP_TYPE_UNSIGNED,
    CALLTAP_TYPE_BOOL,
    CALLTAP_TYPE_FLOAT,
    CALLTAP_TYPE_POINTER,
    CALLTAP_TYPE_STRING, /* declared as const char *, which does not promise a final zero */
    CALLTAP_TYPE_OTHER,  /* a struct, a union or a complex number */
};

/** What a pointer points at, where a wrapper's recipe has said so. */
enum calltap_shape {
    CALLTAP_SHAPE_UNKNOWN,
    CALLTAP_SHAPE_BUFFER,        /* bytes that the function reads */
    CALLTAP_SHAPE_OUTPUT_BUFFER, /* bytes that it writes; garbage before */
    CALLTAP_SHAPE_OUTPUT,        /* one value that it writes; garbage before */
};

/** How a result shows that the call failed. */
enum calltap_failure {
    CALLTAP_FAILURE_UNKNOWN,
    CALLTAP_FAILURE_EQUAL,
    CALLTAP_FAILURE_UNEQUAL,
    CALLTAP_FAILURE_BELOW,
};

/** What a declaration cannot say. All zero where nothing more is known. */
struct calltap_hints {
    const char *enumerators; /* as in "0=RED 1=GREEN ", or NULL */
    enum calltap_shape shape;
    unsigned length_index;         /* of a buffer: an argument, or their count for the result */
    enum calltap_type output_type; /* of an output */
    uint32_t output_size;
    enum calltap_failure failure; /* of a result, when it is compared with failure_value */
    bool sets_errno __attribute__((aligned(4))); /* also under -fshort-enums */
    int64_t failure_value;
    union {
        uint64_t reserved[2]; /* zero; wrappers hold arrays of these, so the size is fixed */
        const char *details;  /* fields and flags, in a private form that may change; or NULL */
    };
};

/** An argument or a result. Those of annotations are widened to 8 bytes, and lie in one array. */
struct calltap_arg {
    const char *name;
    const char *type_name; /* as written in the declaration */
    enum calltap_type type;
    uint32_t size;
    struct calltap_hints hints;
};

/** The site registered after @site, the first one for NULL, and NULL after the last. */
CALLTAP_EXPORT_ const calltap_site *calltap_site_next(const calltap_site *site);

/** Counts from 0 in order of registration. A module that is loaded again gets its old ids. */
CALLTAP_EXPORT_ uint32_t calltap_site_id(const calltap_site *site);

/** What the site is, and the two parts of its full name. The strings last as long as the process.
 */
CALLTAP_EXPORT_ enum calltap_kind calltap_site_kind(const calltap_site *site);
CALLTAP_EXPORT_ const char *calltap_site_domain(const calltap_site *site);
CALLTAP_EXPORT_ const char *calltap_site_name(const calltap_site *site);

/** The source location; "" and 0 for a site made by calltap_site_create(). */
CALLTAP_EXPORT_ const char *calltap_site_file(const calltap_site *site);
CALLTAP_EXPORT_ unsigned calltap_site_line(const calltap_site *site);
CALLTAP_EXPORT_ const char *calltap_site_function(const calltap_site *site);

/** Where the function's code starts while it is loaded, if that is known; else NULL. */
CALLTAP_EXPORT_ const void *calltap_site_address(const calltap_site *site);

/** False while no module that holds @site is loaded. */
CALLTAP_EXPORT_ bool calltap_site_is_loaded(const calltap_site *site);

/** How many arguments it has, the result not counted. */
CALLTAP_EXPORT_ unsigned calltap_site_arg_count(const calltap_site *site);

/** Argument @index, counted from 0, or NULL past the last. */
CALLTAP_EXPORT_ const struct calltap_arg *calltap_site_arg(const calltap_site *site,
                                                           unsigned index);

/** The result, or NULL if there is none. */
CALLTAP_EXPORT_ const struct calltap_arg *calltap_site_result(const calltap_site *site);

/**
 * Apply @filter to the site called @domain:@name.
 *
 * A filter is a comma-separated list of globs over "name" or "domain:name". A leading '!'
 * excludes, and the last match wins. A site that nothing matches is left out, unless the first
 * glob excludes. A backslash escapes the next character, "::" never separates a domain, and
 * spaces around a glob do not count. NULL selects every site.
 *
 * Context: not a signal handler.
 * Return: 1 if the site is selected, 0 if not, or -EINVAL for a malformed filter.
 */
CALLTAP_EXPORT_ int calltap_filter_match(const char *filter, const char *domain, const char *name);

CALLTAP_END_DECLS_

#endif
