/* Another process's memory and modules, as they are in that memory: its files may have changed. */
#ifndef ATTACH_IMAGE_H
#define ATTACH_IMAGE_H

#include "tools/attach/process.h"

#include <elf.h>
#include <stdint.h>

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    bool is_code;
    char *path; /* or "[stack]" and the like, or "" */
};

struct loaded_module {
    char *name; /* the loader's; "" for the program */
    char *path; /* the kernel's */
    uint64_t inode;
    uint64_t bias;
    uint64_t start;
    uint64_t end;
    uint64_t first_mapping_end;
    uint64_t symbols;
    uint64_t strings;
    uint64_t strings_size;
    uint64_t gnu_hash;
    uint64_t versions;
};

struct image {
    struct target process;
    int memory; /* it stays with this program, so that nothing is written after an exec() */
    uint64_t loader_start;
    bool has_interpreter;
    GArray *mappings;
    GPtrArray *modules; /* in the loader's order; none unless that is glibc's, and has begun */
    GBytes *auxiliary_vector; /* which fork() keeps, and each exec() makes anew */

    /* What else the command must do while it looks for a thread to borrow; or NULL. */
    void (*while_waiting)(void *data);
    void *waiting_data;
};

/* NULL with errno set. Its lists are empty until they are refreshed. */
struct image *image_open(const struct target *process);
void image_free(struct image *image);

/* This frees the mappings and modules that it had. */
void image_refresh(struct image *image);
void image_refresh_mappings(struct image *image);

/* Whether the process still runs the program that it did when @image was opened. */
bool image_is_current(const struct image *image);

bool image_read(const struct image *image, uint64_t address, void *buffer, size_t size);
bool image_write(const struct image *image, uint64_t address, const void *bytes, size_t size);

/* Where @bytes are within @size bytes from @address on, or 0. */
uint64_t image_search(const struct image *image, uint64_t address, size_t size, const void *bytes,
                      size_t length);

/* These return NULL if there is none. */
const struct mapping *image_mapping_at(const struct image *image, uint64_t address);
const struct loaded_module *image_module_at(const struct image *image, uint64_t address);
const struct loaded_module *image_module_named(const struct image *image, const char *file_name);
const struct loaded_module *image_module_defining(const struct image *image, const char *name);

/* The address of the default version of @name in @module, which may be NULL; or 0. @size may be
 * NULL. */
uint64_t image_symbol(const struct image *image, const struct loaded_module *module,
                      const char *name, uint64_t *size);

#endif
