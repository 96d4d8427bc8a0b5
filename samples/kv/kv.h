/* kv: a small key-value store whose API can be traced. Its users need only this header. */
#ifndef KV_H
#define KV_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct kv;

int kv_version(void);
struct kv *kv_open(void);

/* Both are safe from any thread, and return 0 or a negative errno. */
int kv_put(struct kv *db, const char *key, const char *value);
int kv_get(struct kv *db, const char *key, char *buffer, size_t size);

void kv_close(struct kv *db);

#ifdef __cplusplus
}
#endif

#endif
