/*
 * Parsing a request and carrying it out.
 *
 * <calltap/detail/channel.h> has the format. A message is checked against its size before any of it
 * is read as text. A reply's last line, and no other, says "ok" or "error".
 */
#include "core/control/request.h"

#include "base/text.h"
#include "core/control/session.h"
#include "core/plugin/plugin.h"
#include "core/registry/error.h"
#include "core/registry/fork.h"
#include "core/registry/tracer.h"

#include <calltap/detail/channel.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *const verbs[CT_VERBS] = {
    "status", "sites",  "load",    "lease",      "enable", "disable", "unload",
    "send",   "detach", "library", "instrument", "follow", "output",
};

const char *ct_request_parse(const char *message, size_t size, struct ct_request *request)
{
    enum {
        VERSION_TEXT,
        VERB,
        ARGUMENT,
        TEXTS
    };
    const char *texts[TEXTS];

    if (size > CALLTAP_CHANNEL_MESSAGE_SIZE_)
        return "the request is longer than 32768 bytes";

    const char *end = message + size;

    for (int i = 0; i < TEXTS; i++) {
        texts[i] = message;
        message = memchr(message, '\0', end - message);
        if (message == NULL)
            return "the request is malformed";
        message++;
    }
    if (strcmp(texts[VERSION_TEXT], CALLTAP_CHANNEL_VERSION_) != 0)
        return "the command and the process have different versions of calltap";
    if (message != end)
        return "the request is malformed";
    request->argument = texts[ARGUMENT];
    request->fd = -1;
    for (request->verb = 0; request->verb < CT_VERBS; request->verb++) {
        if (strcmp(texts[VERB], verbs[request->verb]) == 0)
            return NULL;
    }
    return "the process's calltap does not know this request";
}

/* Each word ends in a tab that no backslash escapes. Return them in one block, up to a NULL. */
static const char **split_words(const char *text)
{
    size_t most_words = strlen(text) + 2;
    const char **words = calloc(most_words, sizeof *words + 1);
    const char **next = words;

    if (words == NULL)
        return NULL;

    char *storage = (char *)(words + most_words);

    for (struct ct_span rest = ct_span_of(text); rest.start < rest.end;) {
        const char *end = ct_span_find(rest, "\t");

        *next++ = ct_span_unescape((struct ct_span){rest.start, end}, &storage);
        rest.start = end < rest.end ? end + 1 : end;
    }
    return words;
}

/* The first word names the plug-in. */
static int send_command(const char *const *words, FILE *reply)
{
    char *answer = NULL;
    size_t size;
    FILE *stream = open_memstream(&answer, &size);

    if (stream == NULL)
        return ct_fail_memory("a command");

    int status = ct_plugin_send_named(words[0] ?: "", words + 1, stream);

    fclose(stream);
    for (char *rest = answer; rest != NULL && *rest != '\0';)
        ct_reply(reply, "text", strsep(&rest, "\n"), NULL);
    free(answer);
    return status;
}

static int carry_out_words(const struct ct_request *request, FILE *reply, struct ct_client *client)
{
    const char **words = split_words(request->argument);
    int status;

    if (words == NULL)
        return ct_fail_memory("a request");
    if (request->verb == CT_VERB_SEND)
        status = send_command(words, reply);
    else if (request->verb == CT_VERB_LIBRARY)
        status = ct_client_open_library(client, words, request->fd);
    else
        status = ct_client_instrument(client, words);
    free((void *)words);
    return status;
}

static int carry_out(const struct ct_request *request, FILE *reply, struct ct_client *client)
{
    if (request->verb > CT_VERB_DETACH && client->session == 0)
        return calltap_fail(-EINVAL, "only a command that has attached can ask for that");
    switch (request->verb) {
    case CT_VERB_STATUS:
        return ct_reply_status(reply);
    case CT_VERB_SITES:
        ct_reply_sites(reply);
        return 0;
    case CT_VERB_LOAD:
        return ct_client_load(client, request->argument);
    case CT_VERB_LEASE:
        return ct_client_lease(client, request->argument);
    case CT_VERB_ENABLE:
    case CT_VERB_DISABLE:
        return ct_tracers_switch(request->argument, request->verb == CT_VERB_ENABLE);
    case CT_VERB_UNLOAD:
        return ct_client_unload(client, request->argument);
    case CT_VERB_DETACH:
        ct_sessions_end_others(client->session);
        return ct_client_unload_all();
    case CT_VERB_OUTPUT:
        return ct_client_take_output(client, request->fd);
    case CT_VERB_FOLLOW:
        client->follows_forks = true;
        ct_is_one_of_several = true;
        return 0;
    default:
        return carry_out_words(request, reply, client);
    }
}

void ct_request_serve(const struct ct_request *request, FILE *reply, struct ct_client *client)
{
    int status = carry_out(request, reply, client);

    if (status < 0 && status != -EINPROGRESS)
        ct_reply(reply, "error", calltap_last_error(), NULL);
    else
        ct_reply(reply, "ok", status == -EINPROGRESS ? calltap_last_error() : "", NULL);
}
