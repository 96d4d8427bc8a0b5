// Sites in inline functions, templates, members and lambdas. Compiled twice, then linked together.
#include <calltap/calltap.h>

#include <cstdio>
#include <memory>
#include <string>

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
        CALLTAP_CALL(reference)++;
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

static const std::string &same(const std::string &text)
{
    return text;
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
    std::atomic<int> gauge(1);

    shared_inline();
    second_file();
    doubled(1.5);
    holder.bump();
    CALLTAP_COUNTER("atomic", gauge);
    [] { CALLTAP_MARK("lambda"); }();
    try {
        throws();
    } catch (int) {
        std::string kept = CALLTAP_CALL(same, std::string(100, 'x'));

        std::printf("%d %d %d %c\n", early, holder.number, *CALLTAP_CALL(make, 3), kept[0]);
    }
}

#endif
