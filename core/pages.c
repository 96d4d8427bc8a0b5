/* Pages from the kernel. */
#include "core/memory.h"

#include <sys/mman.h>

void *ct_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return pages == MAP_FAILED ? NULL : pages;
}

void ct_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}
