/* Bytes on their way into the page: compressed with zlib, and then in Base64. */
#ifndef PAGE_PACK_H
#define PAGE_PACK_H

#include <stdio.h>

struct pack;

struct pack *pack_new(FILE *stream);
void pack_add(struct pack *pack, const char *bytes, size_t size);
void pack_add_text(struct pack *pack, const char *text);

/* Write the rest, and free @pack. */
void pack_finish(struct pack *pack);

#endif
