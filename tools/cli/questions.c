/* The options that say what the profiler is to find out. */
#include "tools/cli/questions.h"

#include "format/io.h"
#include "tools/cli/choices.h"
#include "tools/cli/probing.h"
#include "tools/cli/specs.h"

static char **keys;
static char *summand;
static char *max_groups;
static gboolean wants_files;

const GOptionEntry question_options[] = {
    {"group", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &keys,
     "Keep totals for each value of this, such as an argument, errno or caller; up to 4 times",
     "EXPR"},
    {"sum", 0, 0, G_OPTION_ARG_FILENAME, &summand, "Add this up, and keep a histogram of it",
     "EXPR"},
    {"io", 0, 0, G_OPTION_ARG_NONE, &wants_files,
     "Keep time, bytes and errors for each file and peer", NULL},
    {"max-groups", 0, 0, G_OPTION_ARG_FILENAME, &max_groups,
     "The most groups of one thread; further keys share a row (100000)", "N"},
    G_OPTION_ENTRY_NULL,
};

bool questions_are_asked(void)
{
    return keys != NULL || summand != NULL || max_groups != NULL || wants_files;
}

void questions_prepare(void)
{
    for (const struct ct_io_function *function = ct_io_functions;
         wants_files && function->name != NULL; function++)
        probing_add(CT_IO_DOMAIN, function->name, function->prototype);
}

static void append_option(GString *spec, const char *name, const char *value)
{
    g_autofree char *escaped = value != NULL ? spec_escape(value) : NULL;

    if (value != NULL)
        g_string_append_printf(spec, "%s=%s,", name, escaped);
}

void questions_append(GString *spec)
{
    g_autofree char *list = keys != NULL ? g_strjoinv(";", keys) : NULL;

    append_option(spec, "where", choices.where);
    append_option(spec, "group", list);
    append_option(spec, "sum", summand);
    append_option(spec, "max-groups", max_groups);
    append_option(spec, "io", wants_files ? "1" : NULL);
}
