/* A report as CSV (RFC 4180). */
#include "tools/export/report.h"
#include "tools/export/text.h"

#include <string.h>

static void print_text(FILE *stream, const char *bytes)
{
    g_autofree char *printable = text_printable(bytes);
    g_autoptr(GString) field = g_string_new(printable);

    /* A spreadsheet would run these as a formula. */
    if (*printable != '\0' && strchr("=+-@", *printable) != NULL)
        g_string_prepend_c(field, '\'');
    g_string_replace(field, "\"", "\"\"", 0);
    fprintf(stream, strpbrk(field->str, "\",;") != NULL ? "\"%s\"" : "%s", field->str);
}

static void print_row(FILE *stream, const struct row *row)
{
    const struct site *site = row->totals.site;
    double times[ROW_TIMES];

    print_text(stream, site->domain);
    fputc(',', stream);
    print_text(stream, site->name);
    fprintf(stream, ",%s,%" G_GUINT64_FORMAT, site_kind_name(site), row->totals.count);
    row_get_times(row, times);
    for (unsigned i = 0; i < ROW_TIMES; i++) {
        fputc(',', stream);
        if (!isnan(times[i]))
            fprintf(stream, "%.1f", times[i]);
    }
    fputc(',', stream);
    print_text(stream, site->file);
    fprintf(stream, ",%u\n", site->line);
}

void report_csv(const struct summary *summary, const struct screen *screen)
{
    fputs("domain,name,kind,count", screen->stream);
    for (unsigned i = 0; i < ROW_TIMES; i++)
        fprintf(screen->stream, ",%s", row_time_names[i]);
    fputs(",file,line\n", screen->stream);
    for (unsigned i = 0; i < summary->rows->len; i++)
        print_row(screen->stream, summary->rows->pdata[i]);
}
