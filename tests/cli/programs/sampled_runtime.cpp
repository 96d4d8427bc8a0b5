// Threads that keep the loader, the allocator and the unwinder busy, as a JIT compiler's do.
#include <dlfcn.h>
#include <execinfo.h>

#include <chrono>
#include <cstdlib>
#include <thread>
#include <vector>

extern "C" void __register_frame(void *entries); // NOLINT(*-reserved-identifier,cert-dcl*)

namespace shop
{

template <typename Item> struct basket {
    __attribute__((noinline)) static void drop(int depth) // NOLINT(misc-no-recursion)
    {
        std::vector<Item> items(100);

        if (depth == 0)
            throw 1;
        drop(depth - 1);
    }
};

} // namespace shop

static void load()
{
    dlclose(dlopen("libz.so.1", RTLD_NOW));
}

static void walk()
{
    void *frames[32];

    backtrace(frames, 32);
}

static void allocate()
{
    void *volatile block = malloc(200000);

    free(block);
}

static void fail()
{
    try {
        shop::basket<int>::drop(3);
    } catch (int) {
    }
}

int main()
{
    // From here on libgcc takes a lock for each frame that it unwinds.
    static unsigned generated[] = {12, 0, 0x10780101, 0, 0};
    __register_frame(generated);

    auto end = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    std::vector<std::thread> threads;

    for (auto *job : {load, load, walk, allocate, fail, fail})
        threads.emplace_back([=] {
            while (std::chrono::steady_clock::now() < end)
                job();
        });
    for (auto &thread : threads)
        thread.join();
}
