/* The store itself. Each kv_x_impl() is the body of kv_x(), which the last line generates. */
#define CALLTAP_DOMAIN "kv"

#include "kv_trace.h"

#include <calltap/annotate.h>

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pair {
    struct pair *next;
    char *value;
    char key[];
};

struct kv {
    pthread_mutex_t lock;
    struct pair *pairs;
    size_t count;
};

static struct pair *find(struct kv *db, const char *key)
{
    CALLTAP_FUNCTION();
    struct pair *pair = db->pairs;

    while (pair != NULL && strcmp(pair->key, key) != 0)
        pair = pair->next;
    return pair;
}

static struct pair *add(struct kv *db, const char *key)
{
    struct pair *pair = calloc(1, sizeof *pair + strlen(key) + 1);

    if (pair == NULL)
        return NULL;
    memcpy(pair->key, key, strlen(key) + 1);
    pair->next = db->pairs;
    db->pairs = pair;
    db->count++;
    CALLTAP_COUNTER("keys", db->count);
    return pair;
}

CALLTAP_LOCATE(kv_version);
static int kv_version_impl(void)
{
    return 1;
}

CALLTAP_LOCATE(kv_open);
static struct kv *kv_open_impl(void)
{
    struct kv *db = calloc(1, sizeof *db);

    if (db != NULL)
        pthread_mutex_init(&db->lock, NULL);
    return db;
}

CALLTAP_LOCATE(kv_put);
static int kv_put_impl(struct kv *db, const char *key, const char *value)
{
    char *copy = strdup(value);

    if (copy == NULL)
        return -ENOMEM;
    CALLTAP_CALL(pthread_mutex_lock, &db->lock);

    struct pair *pair = find(db, key) ?: add(db, key);

    free(pair != NULL ? pair->value : copy);
    if (pair != NULL)
        pair->value = copy;
    pthread_mutex_unlock(&db->lock);
    return pair != NULL ? 0 : -ENOMEM;
}

CALLTAP_LOCATE(kv_get);
static int kv_get_impl(struct kv *db, const char *key, char *buffer, size_t size)
{
    int status = -ENOENT;

    pthread_mutex_lock(&db->lock);

    const struct pair *pair = find(db, key);

    if (pair != NULL)
        status = (size_t)snprintf(buffer, size, "%s", pair->value) < size ? 0 : -ERANGE;
    pthread_mutex_unlock(&db->lock);
    return status;
}

CALLTAP_LOCATE(kv_close);
static void kv_close_impl(struct kv *db)
{
    while (db->pairs != NULL) {
        struct pair *pair = db->pairs;

        db->pairs = pair->next;
        free(pair->value);
        free(pair);
    }
    pthread_mutex_destroy(&db->lock);
    free(db);
}

CALLTAP_DEFINE_API(kv, KV_API)
