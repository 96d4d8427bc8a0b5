/* Requests from the control channel, and the text of replies. */
#ifndef CT_REQUEST_H
#define CT_REQUEST_H

#include "core/control/client.h"

#include <stdio.h>

enum ct_verb {
    CT_VERB_STATUS,
    CT_VERB_SITES,
    CT_VERB_LOAD,
    CT_VERB_LEASE,
    CT_VERB_ENABLE,
    CT_VERB_DISABLE,
    CT_VERB_UNLOAD,
    CT_VERB_SEND,
    CT_VERB_DETACH,
    CT_VERB_LIBRARY, /* from here on, only in a session */
    CT_VERB_INSTRUMENT,
    CT_VERB_FOLLOW,
    CT_VERB_OUTPUT,
    CT_VERBS,
};

struct ct_request {
    enum ct_verb verb;
    const char *argument; /* in the message */
    int fd;               /* that came with it, or -1 */
};

/* Return NULL, or what is wrong with the message. */
const char *ct_request_parse(const char *message, size_t size, struct ct_request *request);

/* Carry it out, and write the whole reply. Between ct_work_begin() and ct_work_end(). */
void ct_request_serve(const struct ct_request *request, FILE *reply, struct ct_client *client);

/* One line of the texts up to a NULL. Control characters in them become '?'. */
void ct_reply(FILE *reply, const char *field, ...) __attribute__((sentinel));

/* False if the client does not take it in time. */
bool ct_reply_send(int fd, const char *text, size_t size);

/* Send a whole reply that is only an error. */
void ct_reply_refuse(int fd, const char *reason);

/* The lines of the verbs "status" and "sites". */
int ct_reply_status(FILE *reply);
void ct_reply_sites(FILE *reply);

#endif
