/* What a command has put into the process. Its functions return 0, or an error with a message. */
#ifndef CT_CLIENT_H
#define CT_CLIENT_H

#include <calltap/plugin.h>

enum {
    CT_MAX_WRAPPERS = 64,
    CT_MAX_LEASES = 32,
};

struct ct_client {
    uint64_t session;          /* 0 on the resident channel */
    struct ct_line_pipe *pipe; /* for the lines of its leases; NULL on the resident channel */
    unsigned lease_count;
    calltap_plugin *leases[CT_MAX_LEASES];
    bool awaits_probes; /* in libraries that are not loaded yet */
    bool is_leasing;
    bool follows_forks;
    bool awaits_unload;
    void *instrumentation; /* a plug-in that is loaded next takes it over */
    void *plugin_file;     /* for that plug-in, if the process cannot reach it by its path */
    unsigned wrapper_count;
    void *wrappers[CT_MAX_WRAPPERS + 1];
};

/* @words are the library's role, and then as for ct_library_open(). */
int ct_client_open_library(struct ct_client *client, const char *const *words, int fd);

/* @words are the probes, the prototypes, and "1" or "0" for imports and for nested calls. */
int ct_client_instrument(struct ct_client *client, const char *const *words);

/* @fd is the end of a pipe that does not block. */
int ct_client_take_output(struct ct_client *client, int fd);

/* A plug-in that stays, and one that ends with the client. */
int ct_client_load(struct ct_client *client, const char *spec);
int ct_client_lease(struct ct_client *client, const char *spec);

/* These may return -EINPROGRESS. The second is for all that any client has loaded to stay. */
int ct_client_unload(struct ct_client *client, const char *name);
int ct_client_unload_all(void);

/* Take out what does not stay. */
void ct_client_end(struct ct_client *client, bool is_in_child);

/* Whether a plug-in is running that a client has loaded to stay. Any context. */
bool ct_clients_have_left_plugins(void);

#endif
