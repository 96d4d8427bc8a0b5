/* Answering what an attached process asks for: see <calltap/detail/attach.h>. */
#ifndef ATTACH_QUESTIONS_H
#define ATTACH_QUESTIONS_H

#include "tools/attach/image.h"

/* The process is not trusted: the command may be root's, and the process a container's. */
struct services {
    GPtrArray *folders; /* in which it may have traces made; absolute */
    GPtrArray *traces;  /* the paths of those that were, and are not removed */

    /* A descriptor that stays the callee's, or -1. */
    int (*plan)(const char *path, const char *domain);

    void (*on_warning)(pid_t pid, const char *text);

    /* It takes over the connection @fd. It may be NULL. */
    void (*on_child)(int fd, const struct image *parent, void *data);
    void *data;
};

/* One of the traces. Return 0 or a negative errno. */
int services_remove_trace(struct services *services, const char *path);

/* Answer the question in @message on @socket, and close that. */
void question_answer(struct services *services, struct image *image, const char *message,
                     size_t size, int socket);

#endif
