/* Users' text as a field of CSV. */
#include "tools/render/csv.h"

#include "tools/render/text.h"

#include <string.h>

void csv_print_text(FILE *stream, const char *bytes)
{
    g_autofree char *printable = text_printable(bytes);
    g_autoptr(GString) field = g_string_new(printable);

    /* A spreadsheet would run these as a formula. */
    if (*printable != '\0' && strchr("=+-@", *printable) != NULL &&
        !(*printable == '-' && g_ascii_string_to_signed(printable, 10, G_MININT64, 0, NULL, NULL)))
        g_string_prepend_c(field, '\'');
    g_string_replace(field, "\"", "\"\"", 0);
    fprintf(stream, strpbrk(field->str, "\",;") != NULL ? "\"%s\"" : "%s", field->str);
}

void csv_print_json(FILE *stream, const char *json)
{
    g_autoptr(GString) field = g_string_new(json);

    g_string_replace(field, "\"", "\"\"", 0);
    fprintf(stream, "\"%s\"", field->str);
}

void csv_print_number(FILE *stream, const char *format, double number)
{
    fputc(',', stream);
    if (!isnan(number))
        fprintf(stream, format, number);
}
