// A host that makes traced calls before main() and all through exit. It prints what was traced.
#include <calltap/calltap.h>

#include <cstdio>
#include <cstdlib>
#include <semaphore.h>
#include <thread>

namespace
{
void print_name(calltap_call *call, void *)
{
    std::puts(calltap_site_name(calltap_call_site(call)));
}

void do_nothing(calltap_call *, void *)
{
}

struct Early {
    Early()
    {
        calltap_tracer *tracer = nullptr;

        calltap_tracer_create("print", nullptr, &tracer);
        calltap_tracer_subscribe(tracer, "*", nullptr, print_name);
        calltap_tracer_subscribe(tracer, "detached", do_nothing, do_nothing);
        calltap_tracer_enable(tracer);
        CALLTAP_SCOPE("constructor");
    }

    ~Early()
    {
        CALLTAP_SCOPE("static destructor");
    }
} early;

struct PerThread {
    void touch()
    {
    }

    ~PerThread()
    {
        CALLTAP_SCOPE("TLS destructor");
    }
};

thread_local PerThread per_thread;
sem_t started;

__attribute__((destructor)) void late()
{
    CALLTAP_SCOPE("ELF destructor");
}
} // namespace

int main()
{
    sem_init(&started, 0, 0);
    std::atexit([] { CALLTAP_SCOPE("atexit"); });
    std::thread([] { per_thread.touch(); }).join();
    std::thread([] {
        for (bool is_first = true;; is_first = false) {
            CALLTAP_SCOPE("detached");
            if (is_first)
                sem_post(&started);
        }
    }).detach();
    sem_wait(&started);
    return 3;
}
