/* What the commands share: messages and option parsing. */
#include "tools/cli/cli.h"

#include "base/quantity.h"
#include "tools/cli/progress_line.h"
#include "tools/render/text.h"

#include <stdio.h>
#include <string.h>

int cli_say(int status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *printable = text_printable(message);

    progress_clear();
    fprintf(stderr, "calltap: %s\n", printable);
    return status;
}

int cli_fail(GError *error)
{
    cli_say(STATUS_FAILED, "%s", error->message);
    g_error_free(error);
    return STATUS_FAILED;
}

static void print_as_is(const char *text)
{
    fputs(text, stdout);
}

static const GOptionEntry *find_option(const GPtrArray *lists, char letter, const char *name)
{
    for (unsigned i = 0; i < lists->len; i++) {
        for (const GOptionEntry *entry = lists->pdata[i]; entry->long_name != NULL; entry++) {
            if (name != NULL ? strcmp(entry->long_name, name) == 0 : entry->short_name == letter)
                return entry;
        }
    }
    return NULL;
}

static bool takes_value(const GOptionEntry *entry)
{
    return entry != NULL && entry->arg != G_OPTION_ARG_NONE &&
           !(entry->flags & G_OPTION_FLAG_NO_ARG);
}

/* GLib would ignore the value, and so take "--io=no" for "--io". */
static bool is_switch_with_value(const GPtrArray *lists, const char *word)
{
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    const GOptionEntry *entry =
        g_str_has_prefix(word, "--") ? find_option(lists, 0, parts[0] + strlen("--")) : NULL;

    return entry != NULL && !takes_value(entry) && parts[1] != NULL &&
           !g_regex_match_simple("^(1|yes|true|on)$", parts[1], G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* GLib takes all of "-n5" for letters of options. Return the words with such values apart, or NULL.
 */
static GStrv split_values(char **argv, const GPtrArray *lists, bool stops_at_operand)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add(words, *argv++);
    while (*argv != NULL && strcmp(*argv, "--") != 0 && (**argv == '-' || !stops_at_operand)) {
        const char *word = *argv++;
        const char *rest = word[0] == '-' ? word + 1 : "";
        const char *value = NULL;
        bool needs_value = *rest == '-' && takes_value(find_option(lists, 0, rest + 1));

        if (is_switch_with_value(lists, word)) {
            cli_say(STATUS_USAGE, "%.*s takes no value", (int)strcspn(word, "="), word);
            return NULL;
        }
        for (const GOptionEntry *entry;
             *rest != '\0' && (entry = find_option(lists, *rest, NULL)) != NULL; rest++) {
            if (!needs_value && takes_value(entry))
                value = rest + 1;
            needs_value |= takes_value(entry);
        }
        if (value != NULL && *rest != '\0') {
            g_autofree char *letters = g_strndup(word, value - word);

            g_strv_builder_add_many(words, letters, value, NULL);
        } else {
            g_strv_builder_add_many(words, word, needs_value && *argv != NULL ? *argv++ : NULL,
                                    NULL);
        }
    }
    g_strv_builder_addv(words, (const char **)argv);
    return g_strv_builder_end(words);
}

GStrv cli_parse(char **argv, const struct usage *usage, ...)
{
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_autofree char *name = g_strconcat("calltap ", argv[0], NULL);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    va_list lists;

    g_set_prgname(name);
    g_set_print_handler(print_as_is);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->examples);
    g_option_context_set_strict_posix(context, usage->stops_at_operand);
    va_start(lists, usage);
    for (const GOptionEntry *list; (list = va_arg(lists, const GOptionEntry *)) != NULL;) {
        g_option_context_add_main_entries(context, list, NULL);
        g_ptr_array_add(entries, (void *)list);
    }
    va_end(lists);

    g_auto(GStrv) words = split_values(argv, entries, usage->stops_at_operand);

    if (words == NULL)
        return NULL;
    if (!g_option_context_parse_strv(context, &words, &error)) {
        cli_say(STATUS_USAGE, "%s; see '%s --help'", error->message, name);
        return NULL;
    }

    /* GLib leaves the "--" in where an operand after it looks like an option. */
    char **operands = g_strdupv(words + 1);
    char **mark = operands;

    while (!usage->stops_at_operand && *mark != NULL && strcmp(*mark, "--") != 0)
        mark++;
    if (g_strcmp0(*mark, "--") == 0) {
        g_free(*mark);
        memmove(mark, mark + 1, (g_strv_length(mark + 1) + 1) * sizeof *mark);
    }
    return operands;
}

int cli_choose(const char *option, const char *text, const char *const *choices)
{
    g_autofree char *word = g_strstrip(g_strdup(text));
    g_autofree char *known = g_strjoinv(", ", (char **)choices);

    for (int i = 0; choices[i] != NULL; i++) {
        if (g_ascii_strcasecmp(word, choices[i]) == 0)
            return i;
    }
    return cli_say(-1, "%s cannot be '%s'; use one of: %s", option, text, known);
}

int cli_choose_among(const char *option, const char *text, const void *rows, size_t row_size,
                     size_t count)
{
    g_autofree const char **names = g_new0(const char *, count + 1);

    for (size_t i = 0; i < count; i++)
        names[i] = *(const char *const *)((const char *)rows + i * row_size);
    return cli_choose(option, text, names);
}

bool cli_parse_count(const char *option, const char *text, uint64_t most, uint64_t *count)
{
    g_autofree char *word = text == NULL ? NULL : g_strstrip(g_strdup(text));

    return text == NULL || g_ascii_string_to_unsigned(word, 10, 1, most, count, NULL) ||
           cli_say(false, "%s cannot be '%s'; write a whole number from 1", option, text);
}

bool cli_parse_duration(const char *option, const char *text, double *ns)
{
    return text == NULL || ct_parse_duration(option, text, ns) == 0 ||
           cli_say(false, "%s", calltap_last_error());
}

bool cli_parse_percent(const char *option, const char *text, double most, double *percent)
{
    if (text == NULL)
        return true;

    char *end;
    double number = g_ascii_strtod(text, &end);

    if (end == text || !g_regex_match_simple("^\\s*%?\\s*$", end, G_REGEX_RAW, 0) ||
        !(number >= 0 && number <= most))
        return cli_say(false, "%s cannot be '%s'; write a percentage from 0 to %g, such as 2.5",
                       option, text, most);
    *percent = number;
    return true;
}
