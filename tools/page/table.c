/* A long list for the page's scripts. As objects of Jansson it would take 30 times the memory. */
#include "tools/page/table.h"

#include "tools/render/text.h"

#define LEAST_ROUNDED 1000
#define MOST_WHOLE 0x1p63

struct table {
    GStrv names;
    GString **columns;
    unsigned width;
    unsigned next;
    unsigned rows;
};

struct table *table_new(const char *columns)
{
    struct table *table = g_new0(struct table, 1);

    table->names = g_strsplit(columns, " ", -1);
    table->width = g_strv_length(table->names);
    table->columns = g_new(GString *, table->width);
    for (unsigned i = 0; i < table->width; i++)
        table->columns[i] = g_string_new(NULL);
    return table;
}

void table_free(void *data)
{
    struct table *table = data;

    for (unsigned i = 0; i < table->width; i++)
        g_string_free(table->columns[i], TRUE);
    g_free(table->columns);
    g_strfreev(table->names);
    g_free(table);
}

static GString *next_cell(struct table *table)
{
    GString *column = table->columns[table->next++];

    if (table->rows > 0)
        g_string_append_c(column, ',');
    if (table->next == table->width) {
        table->next = 0;
        table->rows++;
    }
    return column;
}

/* printf() would take most of the export's time. */
static void append_whole(GString *column, int64_t number)
{
    char digits[sizeof "-9223372036854775808"];
    char *first = digits + sizeof digits;
    int64_t rest = ABS(number);

    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (number < 0)
        *--first = '-';
    g_string_append_len(column, first, digits + sizeof digits - first);
}

void table_add(struct table *table, double number)
{
    GString *column = next_cell(table);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    bool is_whole = fabs(number) >= LEAST_ROUNDED || number == round(number);

    if (!isfinite(number))
        g_string_append(column, "null");
    else if (is_whole && fabs(number) < MOST_WHOLE)
        append_whole(column, llround(number));
    else
        g_string_append(column, g_ascii_formatd(text, sizeof text, "%.4g", number));
}

void table_add_text(struct table *table, const char *bytes)
{
    GString *column = next_cell(table);
    g_autofree char *printable = *bytes == '\0' ? NULL : text_printable(bytes);

    g_string_append_c(column, '"');
    for (const char *at = printable ?: ""; *at != '\0'; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(column, '\\');
        g_string_append_c(column, *at);
    }
    g_string_append_c(column, '"');
}

unsigned table_rows(const struct table *table)
{
    return table->rows;
}

void table_write(const struct table *table, struct pack *pack)
{
    for (unsigned i = 0; i < table->width; i++) {
        pack_add_text(pack, i == 0 ? "{\"" : "],\"");
        pack_add_text(pack, table->names[i]);
        pack_add_text(pack, "\":[");
        pack_add_text(pack, table->columns[i]->str);
    }
    pack_add_text(pack, "]}");
}
