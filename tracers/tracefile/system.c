/* System services in the forms that are safe inside a traced call. */
#include "tracers/tracefile/system.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

void *ct_pages_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    return pages == MAP_FAILED ? NULL : pages;
}

void *ct_pages_grow(void *pages, size_t old_size, size_t new_size)
{
    if (pages == NULL)
        return ct_pages_map(new_size);
    pages = mremap(pages, old_size, new_size, MREMAP_MAYMOVE);
    return pages == MAP_FAILED ? NULL : pages;
}

void ct_pages_unmap(void *pages, size_t size)
{
    if (pages != NULL)
        munmap(pages, size);
}

uint64_t ct_file_size_limit(void)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};

    getrlimit(RLIMIT_FSIZE, &limit);
    return limit.rlim_cur;
}

const char *ct_error_text(int error)
{
    return strerrordesc_np(error) ?: "unknown error";
}
