/* <calltap/calltap.hpp>: the names of functions, scope objects, and the life of a tracer. */
#include <calltap/calltap.hpp>

#include <cstdio>
#include <memory>
#include <stdexcept>

namespace geo
{
namespace
{
template <class Value, int size> struct Box {
    Box()
    {
        CALLTAP_FUNCTION();
    }
    ~Box()
    {
        CALLTAP_FUNCTION();
    }
    std::pair<Value, const char *> get(void (*)(int)) const &
    {
        CALLTAP_FUNCTION();
        return {};
    }
    static void (*handler())(int)
    {
        CALLTAP_FUNCTION();
        return nullptr;
    }
    bool operator<(const Box &) const
    {
        CALLTAP_FUNCTION();
        return false;
    }
    void operator()(int)
    {
        CALLTAP_FUNCTION();
    }
    explicit operator bool() const
    {
        CALLTAP_FUNCTION();
        return true;
    }
};
} // namespace
} // namespace geo

static void print_name(calltap_call *call)
{
    std::puts(calltap_site_name(calltap_call_site(call)));
}

static void show_names()
{
    calltap::tracer tracer("names");

    tracer.subscribe("app:*", print_name);
    tracer.enable();

    CALLTAP_FUNCTION();
    geo::Box<unsigned long, 2> box;

    box.get(box.handler());
    box(box.operator<(box) || box);
    [](int) { CALLTAP_FUNCTION(); }(1);
}

/* A callback that can only be moved, and tells when it dies. */
struct Talker {
    std::unique_ptr<const char, int (*)(const char *)> last_words;

    void operator()(calltap_call *call) const
    {
        std::printf("end of %s\n", calltap_site_name(calltap_call_site(call)));
    }
};

static void show_scopes()
{
    calltap::tracer first("scopes");
    int begun = 0;

    first.subscribe(
        "run:*", [&](calltap_call *) { begun++; }, Talker{{"freed", std::puts}});
    first.subscribe("run:quiet", nullptr);
    first.subscribe("run:throws", [](calltap_call *) { throw std::runtime_error("oops"); });
    std::printf("bad filter: %d\n", first.subscribe("a,!", print_name) == -EINVAL);

    calltap::tracer tracer(std::move(first));

    tracer.enable();
    std::printf("busy: %d\n", tracer.subscribe("*", print_name) == -EBUSY);
    {
        calltap::scope outer("run", std::string("outer"));
        calltap::scope early("run", "early");
        calltap::scope quiet("run", "quiet");
        calltap::scope throws("run", "throws");

        early.end();
        std::puts("leaving");
    }
    std::printf("begun: %d\n", begun);
}

static void show_death_in_a_call()
{
    std::unique_ptr<calltap::tracer> tracer(new calltap::tracer("short-lived"));

    tracer->subscribe("run:*", nullptr, Talker{{"freed later", std::puts}});
    tracer->enable();
    {
        calltap::scope scope("run", "last");

        tracer.reset();
        std::puts("destroyed");
    }
    calltap_collect();
}

int main()
{
    show_names();
    show_scopes();
    calltap::scope unheard("run", "unheard");
    unheard.end();
    show_death_in_a_call();
}
