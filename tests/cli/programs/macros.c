/* Every macro, as C and as C++. It prints what a tracer sees; the lines are in macros.txt. */
#define CALLTAP_DOMAIN "test"

#include <calltap/calltap.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct point {
    double x, y, z;
};

typedef struct sealed {
    const int id;
} sealed;

enum colour {
    RED,
    GREEN
};

#define WIDE_API(FN, VOID_FN)                                                                  \
    VOID_FN(nothing)                                                                           \
    FN(sealed, same_seal, (sealed, sealed))                                                    \
    FN(struct point, scale, (struct point, point), (float, factor))                            \
    FN(long double, halve, (const double, value))                                              \
    FN(bool, odd_types, (enum colour, colour), (int (*)(int), function), (int[2], pair),       \
       (const char *, text), (char *, buffer), (bool, flag))                                   \
    FN(int, format, (const char *, text), (va_list, list))                                     \
    FN(long, twenty, (int8_t, a), (uint8_t, b), (short, c), (unsigned short, d), (int, e),     \
       (unsigned, f), (long, g), (size_t, h), (long long, i), (double, j), (int, k), (int, l), \
       (int, m), (int, n), (int, o), (int, p), (int, q), (int, r), (int, s), (int, t))

CALLTAP_DECLARE_API(wide, WIDE_API)
CALLTAP_DEFINE_API(wide, WIDE_API)

void nothing_impl(void)
{
}

sealed same_seal_impl(sealed seal)
{
    return seal;
}

struct point scale_impl(struct point point, float factor)
{
    point.z *= factor;
    return point;
}

long double halve_impl(double value)
{
    return value / 2;
}

bool odd_types_impl(enum colour colour, int (*function)(int), int pair[2], const char *text,
                    char *buffer, bool flag)
{
    buffer[0] = text[0];
    return flag && function(pair[colour]) == 4;
}

int format_impl(const char *text, va_list list)
{
    return vsnprintf(NULL, 0, text, list);
}

long twenty_impl(int8_t a, uint8_t b, short c, unsigned short d, int e, unsigned f, long g,
                 size_t h, long long i, double j, int k, int l, int m, int n, int o, int p, int q,
                 int r, int s, int t)
{
    return a + b + c + d + e + (long)f + g + (long)h + (long)i + (long)j + k + l + m + n + o + p +
           q + r + s + t;
}

static int twice(int value)
{
    return 2 * value;
}

static int length_of(const char *text, ...)
{
    va_list list;

    va_start(list, text);
    int length = format(text, list);
    va_end(list);
    return length;
}

static void call_api(void)
{
    struct point point = {1, 2, 3};
    int pair[2] = {1, 2};
    char buffer[1];
    sealed seal = {9};

    nothing();
    printf("= %d\n", same_seal(seal).id);
    printf("= %g\n", scale(point, 1.5F).z);
    printf("= %Lg\n", halve(5));
    printf("= %d\n", odd_types(GREEN, twice, pair, "x", buffer, true));
    printf("= %d\n", length_of("%d %g", 12, 2.5));
    printf("= %ld\n",
           twenty(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20));
}

static int annotated(int *evaluations)
{
    CALLTAP_FUNCTION();
    struct {
        unsigned bits : 3;
    } flags = {5};
    char name[] = "peer";

    for (int i = 0; i < 2; i++) {
        CALLTAP_SCOPE("first");
        CALLTAP_SCOPE("second");
        if (i == 0)
            break;
    }
    CALLTAP_MARK("mark");
    CALLTAP_COUNTER("integer", -++*evaluations);
    CALLTAP_COUNTER("real", 0.25F);
    CALLTAP_REQUEST_BEGIN(7, "begin", 1U);
    CALLTAP_REQUEST_STEP((void *)7, "step", 2);
    CALLTAP_REQUEST_END(7L, "end");
    CALLTAP_LOG("no values");
    CALLTAP_LOG("%d %s %s %f %" PRIu64 " %p", (int)flags.bits, name, "literal", 1.5, UINT64_MAX,
                (void *)name);
    CALLTAP_CALL(nothing_impl);
    return CALLTAP_CALL(twice, CALLTAP_CALL(twice, 3));
}

#ifndef CALLTAP_DISABLE

static void print_value(const struct calltap_arg *arg, const void *value)
{
    if (arg->type == CALLTAP_TYPE_SIGNED)
        printf(" %s=%" PRId64, arg->name, *(const int64_t *)value);
    else if (arg->type == CALLTAP_TYPE_UNSIGNED)
        printf(" %s=%" PRIu64 "u", arg->name, *(const uint64_t *)value);
    else if (arg->type == CALLTAP_TYPE_FLOAT)
        printf(" %s=%g", arg->name, *(const double *)value);
    else
        printf(" %s=%s", arg->name, arg->type == CALLTAP_TYPE_STRING ? *(char *const *)value : "*");
}

static void print_prologue(calltap_call *call, void *user)
{
    const calltap_site *site = calltap_call_site(call);

    (void)user;
    printf("%d %s:%s", calltap_site_kind(site), calltap_site_domain(site), calltap_site_name(site));
    for (unsigned i = 0; i < calltap_site_arg_count(site); i++) {
        const struct calltap_arg *arg = calltap_site_arg(site, i);

        if (calltap_site_kind(site) != CALLTAP_KIND_FUNCTION)
            print_value(arg, calltap_call_arg(call, i));
        else if (strcmp(arg->name, "list") != 0)
            printf(" %s:%c%u", arg->name, "?iubfpso"[arg->type], arg -> size);
    }
    printf(" in %s\n", calltap_site_function(site));
}

static void print_epilogue(calltap_call *call, void *user)
{
    (void)user;
    printf("end %s\n", calltap_site_name(calltap_call_site(call)));
}

static void listen(void)
{
    calltap_tracer *tracer;

    calltap_tracer_create("print", NULL, &tracer);
    calltap_tracer_subscribe(tracer, "*", print_prologue, print_epilogue);
    calltap_tracer_enable(tracer);
}

#endif

int main(void)
{
    int evaluations = 0;

    printf("= %d\n", annotated(&evaluations));
    printf("= %d evaluations\n", evaluations);
#ifndef CALLTAP_DISABLE
    listen();
#endif
    call_api();
    printf("= %d\n", annotated(&evaluations));
    return 0;
}
