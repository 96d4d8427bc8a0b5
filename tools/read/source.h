/* A file that readers copy pieces out of. Unlike a mapping, that is safe while it changes. */
#ifndef READ_SOURCE_H
#define READ_SOURCE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct source {
    int fd;
    uint64_t size;
};

bool source_open(struct source *source, const char *path, GError **error);

/* In place of closing it: @path then opens even after its removal. That holds for the first 500. */
void source_keep(struct source *source, const char *path);

/* Return false unless all @size bytes are there. */
bool source_read(const struct source *source, uint64_t offset, void *buffer, size_t size);

/* Whether a process records into the file: by its lock, or where that cannot be, by /proc. */
bool source_is_locked(const struct source *source);
bool source_is_mapped(const struct source *source, const char *path);

void source_close(struct source *source);

#endif
