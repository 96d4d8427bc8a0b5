/* --check: whether a file is still what would be written now. */
#include "tools/wrap/emit.h"

#include <string.h>

/* The copy of calltap's headers may be of another release, and a checkout may have added CRs. */
static GStrv lines_that_count(const char *text)
{
    g_autoptr(GString) plain = g_string_new(text);

    g_string_replace(plain, "\r", "", 0);

    const char *begin = strstr(plain->str, COPY_BEGINS);
    const char *end = begin != NULL ? strstr(begin, COPY_ENDS) : NULL;

    if (end != NULL)
        g_string_erase(plain, begin - plain->str, end - begin);
    return g_strsplit(g_strchomp(plain->str), "\n", -1);
}

/* The first of @lines that says something and is not among @others, or NULL. */
static const char *first_missing(GStrv lines, GStrv others)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);

    for (; *others != NULL; others++)
        g_hash_table_add(known, g_strchomp(g_strdelimit(g_strdup(*others), "\\", ' ')));
    for (; *lines != NULL; lines++) {
        char *line = g_strchomp(g_strdelimit(g_strdup(*lines), "\\", ' '));

        if (!g_hash_table_contains(known, line) && strpbrk(line, "(:=") != NULL &&
            !g_str_has_suffix(line, ":"))
            return line + strspn(line, " *");
    }
    return NULL;
}

/* A line of emit_description(), which means nothing to a maintainer. */
static bool is_location(const char *line)
{
    return line != NULL && strstr(line, ", calltap_line_") != NULL;
}

bool check_file(const char *path, const char *text, GError **error)
{
    char *present;

    if (!g_file_get_contents(path, &present, NULL, error))
        return false;

    GStrv old = lines_that_count(present);
    GStrv new = lines_that_count(text);

    if (g_strv_equal((const char *const *)old, (const char *const *)new))
        return true;

    const char *added = first_missing(new, old);
    const char *removed = first_missing(old, new);
    g_autofree char *cause = NULL;

    if (is_location(added))
        cause = g_strdup(": the header's functions have moved to other lines");
    else if (added != NULL)
        cause = g_strdup_printf(": it lacks %.200s", added);
    else if (removed != NULL)
        cause = g_strdup_printf(": it still has %.200s", removed);
    g_set_error(error, WRAP_ERROR, 0,
                "%s is out of date%s; if its options and $CC are as they were, run the same "
                "command without --check",
                path, cause ?: "");
    return false;
}
