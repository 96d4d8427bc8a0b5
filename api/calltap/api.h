/*
 * Macros that give a C API a typed tracing layer. List its functions once:
 *
 *     #define KV_API(FN, VOID_FN)                                  \
 *         FN(int, kv_put, (struct kv *, db), (const char *, key))  \
 *         FN(int, kv_version)                                      \
 *         VOID_FN(kv_close, (struct kv *, db))
 *
 * A function has 0 to 20 parameters, none of them called "result". Function pointers and arrays
 * are written as type names: (int (*)(void *), visit), (int[2], fds).
 *
 * With CALLTAP_OPTIONAL defined the library is not linked, and the functions are sites whenever the
 * process has it. Only the setters, which are for tracers, still need it.
 *
 * With CALLTAP_DISABLE defined the functions only forward, the setters give -ENOSYS, and the
 * library need not be linked.
 */
#ifndef CALLTAP_API_H
#define CALLTAP_API_H

#include <calltap/detail/api.h>

/**
 * For a header. With the domain kv and the list above, this declares:
 *
 *     int kv_put(struct kv *db, const char *key);
 *     struct kv_put_params { struct kv *db; const char *key; int result; };
 *     struct kv_callbacks {
 *         void (*kv_put)(calltap_call *call, struct kv_put_params *params, void *user);
 *         ...
 *     };
 *     int kv_set_prologues(calltap_tracer *tracer, const struct kv_callbacks *table);
 *     int kv_set_epilogues(calltap_tracer *tracer, const struct kv_callbacks *table);
 *
 * A setter copies @table in place of the earlier one; NULL clears it. The two tables are one
 * subscription, which matches the functions that have an entry in either. Setters are control
 * functions that change a tracer (see tracer.h), and give -EPROTO if a function of the table is
 * loaded with another signature.
 */
#define CALLTAP_DECLARE_API(domain, LIST)               \
    CALLTAP_QUIET_                                      \
    LIST(CALLTAP_DECLARE_FN_, CALLTAP_DECLARE_VOID_FN_) \
    CALLTAP_DECLARE_API_TYPES(domain, LIST)             \
    CALLTAP_END_QUIET_

/** The same without the prototypes, for functions that another header declares in its own way. */
#define CALLTAP_DECLARE_API_TYPES(domain, LIST)                                           \
    CALLTAP_QUIET_                                                                        \
    LIST(CALLTAP_PARAMS_FN_, CALLTAP_PARAMS_VOID_FN_)                                     \
    struct domain##_callbacks {                                                           \
        LIST(CALLTAP_MEMBER_FN_, CALLTAP_MEMBER_VOID_FN_)                                 \
    };                                                                                    \
    CALLTAP_TABLE_SETTER_(#domain, domain##_set_table_, domain##_callbacks, LIST)         \
    CALLTAP_HALF_SETTER_(domain##_set_prologues, domain##_set_table_, domain##_callbacks, \
                         CALLTAP_ABI_PROLOGUES)                                           \
    CALLTAP_HALF_SETTER_(domain##_set_epilogues, domain##_set_table_, domain##_callbacks, \
                         CALLTAP_ABI_EPILOGUES)                                           \
    CALLTAP_END_QUIET_

/**
 * For the line above a body, in any file of the module that has the declarations:
 *
 *     CALLTAP_LOCATE(kv_put);
 *     static int kv_put_impl(struct kv *db, const char *key)
 *
 * The site then has the body's file and line, and not those of CALLTAP_DEFINE_API.
 */
#define CALLTAP_LOCATE(name) CALLTAP_LOCATE_(calltap_location_##name, name##_params)

/** For one source file. Defines the sites, and kv_put(), which calls your kv_put_impl(). */
#define CALLTAP_DEFINE_API(domain, LIST)                                         \
    CALLTAP_QUIET_                                                               \
    LIST(CALLTAP_DEFINE_FN_, CALLTAP_DEFINE_VOID_FN_)                            \
    LIST(CALLTAP_LOCATION_FN_, CALLTAP_LOCATION_VOID_FN_)                        \
    CALLTAP_DEFINE_SITES_(#domain, calltap_api_##domain, LIST, CALLTAP_SITE_FN_, \
                          CALLTAP_SITE_VOID_FN_)                                 \
    CALLTAP_END_QUIET_

#endif
