/* Turning users' bytes and our numbers into text. */
#include "tools/render/text.h"

#include <string.h>

#define ELLIPSIS "..."

static char *escape(const char *bytes, gboolean (*is_kept)(gunichar))
{
    GString *text = g_string_new(NULL);

    while (*bytes != '\0') {
        gunichar character = g_utf8_get_char_validated(bytes, -1);

        if (g_ascii_isprint(*bytes)) {
            g_string_append_c(text, *bytes++);
        } else if (g_unichar_validate(character) && is_kept(character)) {
            g_string_append_unichar(text, character);
            bytes = g_utf8_next_char(bytes);
        } else if (*bytes == '\n' || *bytes == '\t') {
            g_string_append(text, *bytes++ == '\n' ? "\\n" : "\\t");
        } else {
            g_string_append_printf(text, "\\x%02x", (unsigned char)*bytes++);
        }
    }
    return g_string_free(text, FALSE);
}

static gboolean is_harmless(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);

    return g_unichar_isprint(character) && type != G_UNICODE_LINE_SEPARATOR &&
           type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *text_valid(const char *bytes)
{
    return escape(bytes, g_unichar_validate);
}

char *text_printable(const char *bytes)
{
    return escape(bytes, is_harmless);
}

static unsigned width_at(const char *text)
{
    if (g_ascii_isprint(*text))
        return 1;

    gunichar character = g_utf8_get_char(text);

    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

unsigned text_width(const char *text)
{
    unsigned width = 0;

    for (; *text != '\0'; text = g_utf8_next_char(text))
        width += width_at(text);
    return width;
}

char *text_shorten(const char *text, unsigned width)
{
    if (text_width(text) <= width)
        return g_strdup(text);

    unsigned room = MAX(width, strlen(ELLIPSIS)) - strlen(ELLIPSIS);
    const char *head_end = text;
    const char *tail = text + strlen(text);
    unsigned used = 0;

    for (; used + width_at(head_end) <= room / 2; head_end = g_utf8_next_char(head_end))
        used += width_at(head_end);
    for (; used + width_at(g_utf8_prev_char(tail)) <= room; tail = g_utf8_prev_char(tail))
        used += width_at(g_utf8_prev_char(tail));
    return g_strdup_printf("%.*s" ELLIPSIS "%s", (int)(head_end - text), text, tail);
}

char *text_duration(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s "};
    size_t unit = 0;

    if (isnan(ns))
        return g_strdup("-");
    for (; ns >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        ns /= 1000;
    return g_strdup_printf("%.*f %s", ns >= 99.95 ? 0 : ns >= 9.995 ? 1 : 2, ns, units[unit]);
}

char *text_count(uint64_t count)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%" G_GUINT64_FORMAT, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

char *text_percent(double part, double whole)
{
    return whole > 0 ? g_strdup_printf("%.1f", 100 * part / whole) : g_strdup("-");
}

char *text_size(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    unsigned unit = 0;

    for (; bytes >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    return g_strdup_printf("%.*f %s",
                           unit == 0 || bytes >= 99.95 ? 0
                           : bytes >= 9.995            ? 1
                                                       : 2,
                           bytes, units[unit]);
}

char *text_number(double number)
{
    if (isnan(number))
        return g_strdup("-");
    if (fabs(number) >= 0x1p64 || (number != round(number) && fabs(number) < 1000))
        return g_strdup_printf("%.4g", number);

    g_autofree char *count = text_count((uint64_t)round(fabs(number)));

    return g_strconcat(number < 0 ? "-" : "", count, NULL);
}

char *text_site(const struct site *site)
{
    g_autofree char *full_name = g_strconcat(site->domain, ":", site->name, NULL);

    return text_printable(full_name);
}

char *text_file_line(const char *path, unsigned line)
{
    if (*path == '\0')
        return g_strdup("");

    g_autofree char *file = g_path_get_basename(path);
    g_autofree char *location = g_strdup_printf("%s:%u", file, line);

    return text_printable(location);
}

char *text_location(const struct site *site)
{
    return text_file_line(site->file, site->line);
}
