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

static void print_number(FILE *stream, const char *format, double number)
{
    fputc(',', stream);
    if (!isnan(number))
        fprintf(stream, format, number);
}

static void print_row(FILE *stream, const struct thread_label *label, const struct row *row)
{
    const struct site *site = row->totals.site;

    print_text(stream, site->domain);
    fputc(',', stream);
    print_text(stream, site->name);
    fprintf(stream, ",%s,%" G_GUINT64_FORMAT, site_kind_name(site), row->totals.count);
    for (unsigned i = 0; i < TIME_COUNT; i++)
        print_number(stream, "%.1f", totals_time_ns(&row->totals, i));
    print_number(stream, "%.3f", row_percent(row));
    fputc(',', stream);
    print_text(stream, site->file);
    print_number(stream, "%.0f", site->line != 0 ? (double)site->line : NAN);
    print_number(stream, "%.0f", label->process != NULL ? (double)label->process->pid : NAN);
    print_number(stream, "%.0f", label->number != 0 ? (double)label->tid : NAN);
    fputc('\n', stream);
}

void report_csv(const struct summary *summary, const struct screen *screen)
{
    fputs("domain,name,kind,count", screen->stream);
    for (unsigned i = 0; i < TIME_COUNT; i++)
        fprintf(screen->stream, ",%s", time_names[i]);
    fputs(",thread_percent,file,line,pid,tid\n", screen->stream);
    for (unsigned i = 0; i < summary->groups->len; i++) {
        const struct group *group = summary->groups->pdata[i];

        for (unsigned j = 0; j < group->rows->len; j++)
            print_row(screen->stream, &group->label, group->rows->pdata[j]);
    }
}
