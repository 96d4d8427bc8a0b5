// Sites in inline functions, templates, members and lambdas. Compiled twice, then linked together.
#include <calltap/calltap.h>

#include <cstdio>
#include <memory>

inline void shared_inline()
{
    CALLTAP_FUNCTION();
}

template <class Number> Number doubled(Number value)
{
    CALLTAP_SCOPE("template");
    CALLTAP_COUNTER("value", static_cast<long>(value));
    return value * 2;
}

struct Holder {
    int number = 1;

    int &reference()
    {
        return number;
    }

    void bump()
    {
        CALLTAP_LOG("at %d", number);
#if __cplusplus >= 201402L
        CALLTAP_CALL(reference)++;
#else
        number = CALLTAP_CALL(reference) + 1;
#endif
    }
};

void second_file();

#ifdef SECOND_FILE

void second_file()
{
    shared_inline();
    doubled(1);
}

#else

static std::unique_ptr<int> make(int value)
{
    return std::unique_ptr<int>(new int(value));
}

static void throws()
{
    CALLTAP_SCOPE("throws");
    throw 1;
}

static const int early = doubled(21);

int main()
{
    Holder holder;

    shared_inline();
    second_file();
    doubled(1.5);
    holder.bump();
    [] { CALLTAP_MARK("lambda"); }();
    try {
        throws();
    } catch (int) {
        std::printf("%d %d %d\n", early, holder.number, *CALLTAP_CALL(make, 3));
    }
}

#endif
