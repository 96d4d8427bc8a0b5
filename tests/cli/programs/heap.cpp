/* What C++ programs do with their heap. */
#include "frame.h"

#include <cstdint>
#include <cstdio>
#include <map>
#include <new>
#include <string>
#include <vector>

#define FRAME OWN_FRAME

struct alignas(64) Wide {
    char bytes[128];
};

static void *volatile sink;
static volatile std::size_t too_much = SIZE_MAX / 4;

template <typename Type> static Type *kept(Type *block)
{
    sink = block;
    return static_cast<Type *>(sink);
}

FRAME void deleted()
{
    delete kept(new long);
    delete[] kept(new char[16]);
    delete kept(new (std::nothrow) int);
    delete kept(new Wide);
}

FRAME void leaked()
{
    kept(new char[777]);
}

FRAME void refused()
{
    try {
        kept(new char[too_much]);
    } catch (const std::bad_alloc &) {
        std::puts("refused");
    }
}

static std::map<std::string, std::vector<int>> until_the_end;

FRAME void indexed()
{
    for (int i = 0; i < 2000; i++)
        until_the_end["a name that is too long to be kept inside " + std::to_string(i % 300)]
            .push_back(i);
}

/* valgrind ends a program whose operator new fails, so an argument leaves that out. */
int main(int argc, char **)
{
    deleted();
    leaked();
    if (argc == 1)
        refused();
    else
        std::puts("not tried");
    indexed();
}
