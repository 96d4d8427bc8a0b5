/*
 * What libcalltap, the probe library and the command share for attaching. None of it is for users.
 *
 * A command that has attached has a session: one connection, which carries any number of the
 * requests of channel.h, and one thread in the process that serves it. A request may bring a
 * descriptor. When the connection ends, the thread takes out what the session put in, and ends too.
 *
 * The process cannot open the command's files, so any of its threads may ask the command a
 * question. That is one message of texts which each end in a zero, and it brings a socket of its
 * own for the answer: a 32-bit status, a text, and perhaps a descriptor.
 *
 *   file STEM               a new trace, and its path
 *   remove PATH             of such a trace
 *   plan DOMAIN START       the plan of the module at that address
 *   patch ADDRESS COUNT     write these patches while no thread runs
 *   child                   no answer: the socket is the connection of a child of fork()
 *   warning TEXT            no answer
 *
 * The library stays in the process, so a later calltap may find it there. Any change to this file,
 * to the requests or to plans needs a new version.
 */
#ifndef CALLTAP_DETAIL_ATTACH_H
#define CALLTAP_DETAIL_ATTACH_H

#include <calltap/detail/reals.h>

#define CALLTAP_ATTACH_VERSION_ 1

enum {
    CALLTAP_QUESTION_WORDS_ = 4,
    CALLTAP_PATCH_SIZE_ = 5,
};

/* The command reads it from the process's memory, before it changes anything. */
__attribute__((visibility("default"))) extern const uint32_t calltap_private_attach_version;

/* Serve the session on @fd until it ends. @is_new says that the library was loaded just for it. */
CALLTAP_EXPORT_ void calltap_private_serve(int fd, bool is_new);

/* Whether any session is open. */
CALLTAP_EXPORT_ bool calltap_private_is_attached(void);

/* While the calling thread starts a plug-in that ends with its session: that session. Else 0. */
CALLTAP_EXPORT_ uint64_t calltap_private_leasing_session(void);

struct calltap_private_question {
    const char *words[CALLTAP_QUESTION_WORDS_];
    int timeout_ms;
    char *text; /* room for the answer's, or NULL */
    size_t text_size;
    int fd; /* the answer's, or -1 */
};

/*
 * Safe in a signal handler. Return the answer's status; or -ENOTCONN if @session has ended, -ECHILD
 * in a child that it does not follow, or -ETIMEDOUT.
 */
CALLTAP_EXPORT_ int calltap_private_ask(uint64_t session,
                                        struct calltap_private_question *question);

/* A thread that stands at @address plus an offset goes on at that offset's entry of @moved_to. */
struct calltap_private_patch {
    uint64_t address;
    uint64_t moved_to[CALLTAP_PATCH_SIZE_]; /* or stays, for 0 */
    uint8_t size;
    uint8_t bytes[CALLTAP_PATCH_SIZE_];
};

/* The sites that a session wants beyond the program's own. */
struct calltap_private_wish {
    uint64_t session;
    const char *probes; /* a filter with a domain in each term, or "" */
    const char *prototypes;
    bool has_imports;
    bool traces_nested;
    void *const *wrappers; /* from dlopen(), up to a NULL */
};

/*
 * The probe library exports this as calltap_private_instrumenter. Its functions take the loader's
 * lock, except in a child of fork(), where they must not.
 */
struct calltap_private_instrumenter {
    int (*instrument)(const struct calltap_private_wish *wish, void **instrumentation);
    void (*restore)(void *instrumentation, bool is_in_child);
};

#endif
