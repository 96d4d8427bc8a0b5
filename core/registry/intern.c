/* Long texts that many sites share. */
#include "core/registry/intern.h"

#include "base/hash.h"
#include "core/registry/memory.h"

enum {
    BUCKETS = 1024,
    HASHED_SIZE = 64, /* with the length, that tells most apart */
};

struct text {
    struct text *next;
    char bytes[];
};

const char *ct_intern(const char *text)
{
    static struct text *buckets[BUCKETS];
    size_t length = strlen(text);
    struct text **place = &buckets[ct_hash(CT_HASH_START + length, text,
                                           length < HASHED_SIZE ? length : HASHED_SIZE) %
                                   BUCKETS];

    while (*place != NULL && strcmp((*place)->bytes, text) != 0)
        place = &(*place)->next;
    if (*place == NULL && (*place = ct_alloc(sizeof **place + length + 1)) != NULL)
        memcpy((*place)->bytes, text, length);
    return *place != NULL ? (*place)->bytes : NULL;
}
