/* A program without calltap, which does what its arguments say: open FILE, close, work N, wait. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *module;

static void open_file(const char *path)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);

    if (handle == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    if (dlsym(handle, "work") != NULL)
        module = handle;
}

static void work(const char *amount)
{
    int (*function)(int) = dlsym(module, "work");

    printf("worked %d\n", function((int)strtol(amount, NULL, 10)));
    fflush(stdout);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "open") == 0)
            open_file(argv[++i]);
        else if (strcmp(argv[i], "work") == 0)
            work(argv[++i]);
        else if (strcmp(argv[i], "close") == 0)
            dlclose(module);
        else if (getchar() == EOF)
            return 1;
    }
    return 0;
}
