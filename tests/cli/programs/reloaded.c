/*
 * With FRAME_SIZE, a library whose code is the same for any size but for its frame. Without, a
 * program that loads the libraries which it is given, one after the other, and calls each.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#ifdef FRAME_SIZE

int enter(void)
{
    char room[FRAME_SIZE];

    __asm__ volatile("" : : "r"(room) : "memory");
    return access("/", F_OK) + 1;
}

#else

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        int (*enter)(void) = library != NULL ? dlsym(library, "enter") : NULL;

        if (enter == NULL || enter() != 1)
            return 1;
        printf("%p\n", (void *)enter);
        dlclose(library);
    }
    return 0;
}

#endif
