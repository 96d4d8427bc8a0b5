/* calltap diff --format html: the warnings that go into the page, and its file. */
#include "tools/cli/diff_page.h"

#include "tools/cli/cli.h"
#include "tools/cli/output_file.h"
#include "tools/page/page.h"

static GPtrArray *warnings(void)
{
    static GPtrArray *texts;

    if (texts == NULL)
        texts = g_ptr_array_new();
    return texts;
}

int diff_warn(int status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    g_ptr_array_add(warnings(), text);
    return cli_say(status, "%s", text);
}

static bool is_an_input(const struct comparison *comparison, const char *path)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();

    for (enum side side = BEFORE; side < SIDES; side++) {
        const GPtrArray *processes = comparison->summaries[side]->processes;

        for (unsigned i = 0; i < processes->len; i++)
            g_ptr_array_add(files, ((struct process *)processes->pdata[i])->path);
    }
    return output_file_is_among(files, path);
}

int diff_write_page(const struct comparison *comparison, const char *path)
{
    if (is_an_input(comparison, path))
        return cli_say(STATUS_USAGE, "%s is one of the inputs; name another output", path);

    FILE *stream = output_file_open(path, g_str_has_suffix(path, ".gz"));

    if (stream == NULL)
        return STATUS_FAILED;
    page_write(page_of_comparison(comparison, warnings()), stream);
    return output_file_close(stream, path, STATUS_OK);
}
