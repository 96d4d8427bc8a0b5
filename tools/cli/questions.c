/* The options that say what the profiler is to find out. */
#include "tools/cli/questions.h"

#include "format/io.h"
#include "tools/cli/choices.h"
#include "tools/cli/holders.h"
#include "tools/cli/probing.h"
#include "tools/cli/specs.h"

static char **keys;
static char **summands;
static char *max_groups;
static gboolean wants_files;

const GOptionEntry question_options[] = {
    {"group", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &keys,
     "Keep totals for each value of this, such as an argument, errno or caller; up to 4 times",
     "EXPR"},
    {"sum", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &summands, "Add this up, and keep a histogram of it",
     "EXPR"},
    {"io", 0, 0, G_OPTION_ARG_NONE, &wants_files,
     "Keep time, bytes and errors for each file and peer", NULL},
    {"max-groups", 0, 0, G_OPTION_ARG_FILENAME, &max_groups,
     "The most groups of one thread; further keys share a row (100000)", "N"},
    G_OPTION_ENTRY_NULL,
};

bool questions_are_asked(void)
{
    return keys != NULL || summands != NULL || max_groups != NULL || wants_files ||
           holders_are_asked_for();
}

int questions_prepare(void)
{
    if (summands != NULL && summands[1] != NULL)
        return cli_say(STATUS_USAGE,
                       "a recording has one --sum; bytes and errors are added up without it");
    for (const struct ct_io_function *function = ct_io_functions;
         wants_files && function->name != NULL; function++)
        probing_add(g_strconcat(CT_IO_DOMAIN ":", function->name, NULL), function->prototype);
    return STATUS_OK;
}

char *questions_apply(const char *spec)
{
    g_autofree char *list = keys != NULL ? g_strjoinv(";", keys) : NULL;
    const char *const options[][2] = {
        {"where", choices_where()},
        {"group", list},
        {"sum", summands != NULL ? summands[0] : NULL},
        {"max-groups", max_groups},
        {"io", wants_files ? "1" : NULL},
    };
    g_autofree char *applied = holders_apply(spec);

    return spec_with_defaults(applied, options, G_N_ELEMENTS(options));
}
