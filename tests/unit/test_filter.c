/* The filter language. */
#include "support.h"

#include <stdlib.h>

TEST(filters_select_as_documented)
{
    static const struct {
        const char *filter;
        const char *domain;
        const char *name;
        int is_selected;
    } cases[] = {
        {NULL, "zlib", "deflate", 1},
        {"deflate", "zlib", "deflate", 1},
        {"deflate", "zlib", "deflateEnd", 0},
        {"Deflate", "zlib", "deflate", 0},
        {"zlib", "zlib", "deflate", 0},
        {"zlib*", "zlib", "deflate", 0},
        {"z*:[di]?flate", "zlib", "inflate", 1},
        {"kv:*", "zlib", "deflate", 0},
        {"!crc*", "zlib", "deflate", 1},
        {"!crc*", "zlib", "crc32", 0},
        {"zlib:*,!crc*", "kv", "put", 0},
        {"zlib:*,!crc*,crc32", "zlib", "crc32", 1},
        {"crc32,!crc*", "zlib", "crc32", 0},
        {"  zlib : * , ! crc* ,, ", "zlib", "deflate", 1},
        {"  zlib : * , ! crc* ,, ", "zlib", "crc32", 0},
        {"inflate\r\n\r\ndeflate\r\n", "zlib", "deflate", 1},
        {"std::sort", "app", "std::sort", 1},
        {"app:std::*", "app", "std::sort", 1},
        {"app::x", "app", ":x", 0},
        {"a\\,b", "app", "a,b", 1},
        {"a\\:b", "app", "a:b", 1},
        {"\\!a", "app", "!a", 1},
        {"a\\*", "app", "ab", 0},
        {"a\\ ", "app", "a ", 1},
        {"read file", "app", "read file", 1},
        {"operator\\[]", "app", "operator[]", 1},
        {"[[:digit:]]*", "app", "3d", 1},
        {"*\xff*", "app", "a\xffz", 1},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int result = calltap_filter_match(cases[i].filter, cases[i].domain, cases[i].name);

        if (result != cases[i].is_selected)
            fail_msg("'%s' on %s:%s gave %d", cases[i].filter, cases[i].domain, cases[i].name,
                     result);
    }
}

TEST(malformed_filters_name_their_fault)
{
    static const char *const cases[][2] = {
        {"", "empty"},        {" , ", "empty"},          {"a,!", "no name"},
        {"zlib:", "no name"}, {":deflate", "no domain"}, {"a:b:c", "more than one"},
        {"a\\", "backslash"}, {"a[bc", "not closed"},    {"a[]", "not closed"},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(calltap_filter_match(cases[i][0], "d", "n"), -EINVAL, cases[i][1]);
    assert_fails(calltap_filter_match("*", NULL, "n"), -EINVAL, "domain");
}

TEST(filters_past_the_limits_are_refused)
{
    static char text[65537];

    memset(text, 'a', 1023);
    assert_int_equal(calltap_filter_match(text, "d", text), 1);
    text[1023] = 'a';
    assert_fails(calltap_filter_match(text, "d", "n"), -EINVAL, "1023 bytes");
    memset(text, ',', sizeof text - 1);
    assert_fails(calltap_filter_match(text, "d", "n"), -EINVAL, "65535 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_select_as_documented),
        cmocka_unit_test(malformed_filters_name_their_fault),
        cmocka_unit_test(filters_past_the_limits_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
