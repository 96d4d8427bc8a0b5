// A C++ module whose sites are in an exported inline function and a template.
#define CALLTAP_DOMAIN "module"

#include <calltap/annotate.h>

template <class Body> void run_template(Body body)
{
    CALLTAP_SCOPE("template");
    if (body != nullptr)
        body();
}

__attribute__((noinline)) inline void run_inline(void (*body)())
{
    CALLTAP_SCOPE("inline");
    run_template(body);
}

extern "C" void module_run(void (*body)())
{
    run_inline(body);
}

extern "C" void module_throw()
{
    throw 7;
}

extern "C" int module_catch(void (*body)())
{
    try {
        body();
    } catch (int number) {
        return number;
    }
    return 0;
}
