/* A program with no sites of its own, for the plug-ins to look at through wrappers. */
#include "scenario.h"

#include <fcntl.h>

void *volatile kept;

/* A character for each call: '.' if it worked. */
SCENARIO(writes)
{
    int fd = open("/dev/null", O_WRONLY);

    for (int i = 0; i < 200; i++)
        putchar(write(fd, "x", 1) == 1 ? '.' : errno == ENOSPC ? 'S' : '?');
}

__attribute__((noinline)) void lose_memory(void)
{
    for (int i = 0; i < 3; i++)
        kept = calloc(10, 1000);
}

SCENARIO(leaks)
{
    kept = malloc(77777);
    kept = realloc(kept, 88888);
    REQUIRE(realloc(kept, SIZE_MAX / 4) == NULL);
    free(kept);
    lose_memory();
    REQUIRE(close(open("/dev/null", O_RDONLY)) == 0 && open("/dev/zero", O_RDONLY) >= 0);
}

static void *check_access(void *name)
{
    for (int i = 0; i < 500; i++)
        REQUIRE(access(name, F_OK) != 0);
    return NULL;
}

SCENARIO(two_threads)
{
    pthread_t thread = spawn(check_access, "left\n");

    check_access("right");
    pthread_join(thread, NULL);
}

/* Built with _FORTIFY_SOURCE, this calls __read_chk(). */
SCENARIO(reads)
{
    char buffer[4];

    REQUIRE(read(open("/dev/zero", O_RDONLY), buffer, number_argument()) == 4);
}
