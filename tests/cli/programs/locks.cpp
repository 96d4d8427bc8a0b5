/* The standard library's locks. */
#include "frame.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <shared_mutex>
#include <thread>

std::mutex ledger_lock;
std::shared_mutex rates_lock;
static std::atomic<bool> has_arrived;

OWN_FRAME void post()
{
    has_arrived = true;

    std::lock_guard<std::mutex> guard(ledger_lock);
    std::shared_lock<std::shared_mutex> reading(rates_lock);
}

OWN_FRAME std::thread audit()
{
    std::lock_guard<std::mutex> guard(ledger_lock);
    std::thread poster(post);

    while (!has_arrived)
        std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(60));
    return poster;
}

int main()
{
    audit().join();
}
