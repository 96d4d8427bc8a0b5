/* Recipes: what a header cannot say. docs/wrapping.md lists the keys. */
#include "tools/details/writer.h"
#include "tools/wrap/model.h"

#include <string.h>

#define MAIN_GROUP "wrap"

/* One key of one group, as it applies to one function. Each of the appliers returns a fault, or
 * NULL. */
struct rule {
    struct job *job;
    struct function *function;
    char *value;
};

static GStrv split(const char *text, const char *separators)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) parts = g_strsplit_set(text, separators, -1);

    for (char **part = parts; *part != NULL; part++) {
        if (*g_strstrip(*part) != '\0')
            g_strv_builder_add(words, *part);
    }
    return g_strv_builder_end(words);
}

static const char *parse_switch(const char *text, bool *is_on)
{
    g_autofree char *word = g_ascii_strdown(text, -1);

    *is_on = g_strv_contains((const char *[]){"true", "yes", "1", NULL}, word);
    return *is_on || g_strv_contains((const char *[]){"false", "no", "0", NULL}, word)
               ? NULL
               : "write true or false";
}

/* By name, by position from 1, or "result", which counts as one past the last. */
static struct parameter *find(struct function *function, const char *word, unsigned *index)
{
    guint64 position = 0;

    g_ascii_string_to_unsigned(word, 10, 1, G_MAXINT, &position, NULL);
    for (*index = 0; *index < function->parameters->len; ++*index) {
        if (*index + 1 == position || strcmp(parameter_at(function, *index)->name, word) == 0)
            return parameter_at(function, *index);
    }
    return g_ascii_strcasecmp(word, "result") == 0 ? &function->result : NULL;
}

static const char *mark_pointers(const struct rule *rule, enum calltap_type shown_as,
                                 enum calltap_shape shape)
{
    bool has_length = shape == CALLTAP_SHAPE_BUFFER || shape == CALLTAP_SHAPE_OUTPUT_BUFFER;
    unsigned index;

    for (char **item = split(rule->value, ",;"); *item != NULL; item++) {
        GStrv words = split(*item, ":");
        struct parameter *pointer =
            words[0] == NULL ? NULL : find(rule->function, words[0], &index);

        if (g_strv_length(words) != 1U + has_length)
            return has_length ? "write POINTER:LENGTH" : "write names or positions of parameters";
        if (pointer == NULL || !pointer->is_pointer)
            return g_strdup_printf("it has no pointer '%s'", words[0]);

        const struct parameter *length =
            has_length ? find(rule->function, words[1], &pointer->hints.length_index) : NULL;

        if (has_length && (length == NULL || !length->is_integer))
            return g_strdup_printf("it has no integer '%s'", words[1]);
        if (shape == CALLTAP_SHAPE_OUTPUT && pointer->pointee_size == 0)
            return g_strdup_printf("what '%s' points at has no known size", words[0]);
        if (shown_as == CALLTAP_TYPE_POINTER && shape == CALLTAP_SHAPE_UNKNOWN)
            pointer->hints.details = NULL;
        pointer->shown_as = shown_as;
        pointer->hints.shape = shape;
        pointer->hints.output_type = shape == CALLTAP_SHAPE_OUTPUT ? pointer->pointee_type : 0;
        pointer->hints.output_size = shape == CALLTAP_SHAPE_OUTPUT ? pointer->pointee_size : 0;
    }
    return NULL;
}

static const char *apply_strings(const struct rule *rule)
{
    return mark_pointers(rule, CALLTAP_TYPE_STRING, CALLTAP_SHAPE_UNKNOWN);
}

static const char *apply_opaque(const struct rule *rule)
{
    return mark_pointers(rule, CALLTAP_TYPE_POINTER, CALLTAP_SHAPE_UNKNOWN);
}

static const char *apply_buffers(const struct rule *rule)
{
    return mark_pointers(rule, CALLTAP_TYPE_POINTER, CALLTAP_SHAPE_BUFFER);
}

static const char *apply_output_buffers(const struct rule *rule)
{
    return mark_pointers(rule, CALLTAP_TYPE_POINTER, CALLTAP_SHAPE_OUTPUT_BUFFER);
}

static const char *apply_outputs(const struct rule *rule)
{
    return mark_pointers(rule, CALLTAP_TYPE_POINTER, CALLTAP_SHAPE_OUTPUT);
}

static const char *name_values(const struct rule *rule, bool are_flags)
{
    unsigned index;

    for (char **item = split(rule->value, ",;"); *item != NULL; item++) {
        GStrv parts = split(*item, ":");
        struct parameter *integer =
            g_strv_length(parts) == 2 ? find(rule->function, parts[0], &index) : NULL;
        char *names;

        if (g_strv_length(parts) != 2)
            return "write PARAMETER:CONSTANT CONSTANT...";
        if (integer == NULL || !integer->is_integer || (are_flags && integer->size == 0))
            return g_strdup_printf("it has no integer '%s'", parts[0]);

        const char *fault = recipe_write_names(rule->job, parts[1], are_flags, &names);

        if (fault != NULL)
            return fault;
        if (are_flags)
            integer->hints.details = g_strdup_printf(
                "%c%u[%s]", integer->is_signed ? CT_DETAIL_SIGNED : CT_DETAIL_UNSIGNED,
                integer->size, names);
        else
            integer->hints.enumerators = names;
    }
    return NULL;
}

static const char *apply_flags(const struct rule *rule)
{
    return name_values(rule, true);
}

static const char *apply_names(const struct rule *rule)
{
    return name_values(rule, false);
}

static const char *apply_bytes(const struct rule *rule)
{
    unsigned index;

    for (char **word = split(rule->value, "*"); *word != NULL; word++) {
        struct parameter *count = find(rule->function, *word, &index);

        if (count == NULL || !count->is_integer)
            return g_strdup_printf("it has no integer '%s'", *word);
        count->counts_bytes = true;
    }
    return NULL;
}

static bool is_identifier(const char *text)
{
    return g_regex_match_simple("^[A-Za-z_]\\w*$", text, G_REGEX_RAW, 0);
}

static const char *apply_parameters(const struct rule *rule)
{
    GStrv names = split(rule->value, ",;");

    for (unsigned i = 0; names[i] != NULL; i++) {
        if (i >= rule->function->parameters->len || !is_identifier(names[i]))
            return "write at most one name for each parameter";
        name_parameter(rule->job, rule->function, i, names[i]);
    }
    return NULL;
}

static const char *apply_failure(const struct rule *rule)
{
    struct parameter *result = &rule->function->result;
    const char *text = rule->value;

    if (g_ascii_strcasecmp(text, "unknown") == 0) {
        result->hints.failure = CALLTAP_FAILURE_UNKNOWN;
        result->hints.failure_value = CT_RESULT_TELLS_NOTHING;
        return NULL;
    }
    result->hints.failure = *text == '<'   ? CALLTAP_FAILURE_BELOW
                            : *text == '!' ? CALLTAP_FAILURE_UNEQUAL
                                           : CALLTAP_FAILURE_EQUAL;
    text += *text == '<' ? 1 : g_str_has_prefix(text, "!=") || g_str_has_prefix(text, "==") ? 2 : 0;
    text += strspn(text, " ");
    result->hints.failure_value = 0;
    if (!result->is_pointer && !result->is_integer)
        return "its result is neither an integer nor a pointer";
    if (g_ascii_strcasecmp(text, "NULL") != 0 &&
        !g_ascii_string_to_signed(text, 10, -G_MAXINT64, G_MAXINT64, &result->hints.failure_value,
                                  NULL))
        return "write a result such as -1, NULL, <0 or !=0, or unknown";
    return NULL;
}

static const char *apply_success(const struct rule *rule)
{
    struct parameter *result = &rule->function->result;
    g_auto(GStrv) ends = g_strsplit(rule->value, "..", -1);
    uint64_t first;
    uint64_t last;

    if (!result->is_integer)
        return "its result is no integer";
    if (g_strv_length(ends) != 2 ||
        !g_ascii_string_to_unsigned(g_strstrip(ends[0]), 10, 0, INT32_MAX - 1, &first, NULL) ||
        !g_ascii_string_to_unsigned(g_strstrip(ends[1]), 10, first + 1, INT32_MAX, &last, NULL))
        return "write a range such as 100..101; for one result, use failure = !=0";
    result->hints.failure = CALLTAP_FAILURE_UNKNOWN;
    result->hints.failure_value = ct_successes_of(first, last);
    return NULL;
}

static const char *apply_errno(const struct rule *rule)
{
    return parse_switch(rule->value, &rule->function->result.hints.sets_errno);
}

static const char *apply_noreturn(const struct rule *rule)
{
    return parse_switch(rule->value, &rule->function->may_not_return);
}

static const char *apply_compared(const struct rule *rule)
{
    bool is_compared;
    const char *fault = parse_switch(rule->value, &is_compared);

    rule->function->is_never_compared = !is_compared;
    return fault;
}

static const char *apply_twin(const struct rule *rule)
{
    if (!rule->function->is_variadic ||
        !forward_through_twin(rule->job, rule->function, rule->value))
        return "the twin must be exported, and take a va_list in place of the dots";
    return NULL;
}

static const char *apply_variadic(const struct rule *rule)
{
    struct function *function = rule->function;

    for (char **item = split(rule->value, ",;"); *item != NULL; item++) {
        GStrv parts = g_regex_split_simple("^(.*[ *])(\\w+)$", *item, G_REGEX_RAW, 0);

        if (!function->is_variadic || function->twin != NULL || g_strv_length(parts) < 3)
            return "for a variadic function with no twin, write declarations such as 'void *value'";

        bool is_pointer = strchr(parts[1], '*') != NULL;
        struct parameter added = {
            .type = g_strstrip(parts[1]), .is_pointer = is_pointer, .is_integer = !is_pointer};

        if (details_names_mode(added.type))
            added.hints.details = g_strdup_printf("%c%zu", CT_DETAIL_OCTAL, sizeof(mode_t));
        g_array_append_val(function->parameters, added);
        name_parameter(rule->job, function, function->parameters->len - 1, parts[2]);
    }
    return NULL;
}

static const char *apply_when(const struct rule *rule)
{
    rule->function->condition = rule->value;
    return rule->function->parameters->len > rule->function->fixed_count
               ? NULL
               : "it must follow the key variadic";
}

/* A symbol that this build of the library lacks is no mistake. */
static const char *add_aliases(const struct rule *rule, bool is_checked)
{
    for (char **item = split(rule->value, ",;"); *item != NULL; item++) {
        GStrv words = split(*item, ":");
        guint64 position = 0;

        if (g_strv_length(words) != 1U + is_checked ||
            (is_checked &&
             !g_ascii_string_to_unsigned(words[1], 10, 1, rule->function->parameters->len + 1,
                                         &position, NULL)))
            return is_checked ? "write SYMBOL:POSITION" : "write symbols";

        struct function *own = g_hash_table_lookup(rule->job->functions_by_name, words[0]);

        if (own == rule->function)
            return "a function is no alias of itself";
        if (own != NULL) {
            own->left_alone = "it is an alias";
            own->is_unlisted = true;
        }
        add_symbols(rule->job, rule->function, words[0], (int)position - 1);
    }
    return NULL;
}

static const char *apply_aliases(const struct rule *rule)
{
    return add_aliases(rule, false);
}

static const char *apply_fortified(const struct rule *rule)
{
    if (rule->function->is_variadic)
        return "a variadic function cannot have one";
    return add_aliases(rule, true);
}

static const struct {
    const char *key;
    const char *(*apply)(const struct rule *rule);
} appliers[] = {
    {"parameters", apply_parameters},
    {"strings", apply_strings},
    {"opaque", apply_opaque},
    {"buffers", apply_buffers},
    {"output-buffers", apply_output_buffers},
    {"outputs", apply_outputs},
    {"flags", apply_flags},
    {"names", apply_names},
    {"bytes", apply_bytes},
    {"failure", apply_failure},
    {"success", apply_success},
    {"errno", apply_errno},
    {"noreturn", apply_noreturn},
    {"compared", apply_compared},
    {"twin", apply_twin},
    {"variadic", apply_variadic},
    {"when", apply_when},
    {"aliases", apply_aliases},
    {"fortified", apply_fortified},
};

static const char *apply_to_function(const struct rule *rule, const char *key)
{
    GString *fault = g_string_new("there is no such key; use one of:");

    for (size_t i = 0; i < G_N_ELEMENTS(appliers); i++) {
        if (g_ascii_strcasecmp(key, appliers[i].key) == 0)
            return appliers[i].apply(rule);
        g_string_append_printf(fault, " %s", appliers[i].key);
    }
    return fault->str;
}

static bool fail(const struct job *job, const char *group, const char *key, const char *fault,
                 GError **error)
{
    g_set_error(error, WRAP_ERROR, 0, "%s: [%s] %s: %s", job->recipe_path, group, key, fault);
    return false;
}

static char *value_of(const struct job *job, const char *group, const char *key)
{
    return g_strstrip(g_key_file_get_value(job->recipe, group, key, NULL));
}

static bool is_main_group(const char *group)
{
    return g_ascii_strcasecmp(g_strstrip(g_strdup(group)), MAIN_GROUP) == 0;
}

static const char *set_filter(char **filter, char *value)
{
    *filter = g_strdelimit(value, ";", ',');
    return calltap_filter_match(*filter, "", "") < 0 ? calltap_last_error() : NULL;
}

/* The command line's name and library win. */
static const char *apply_to_job(struct job *job, const char *key, char *value)
{
    g_autofree char *word = g_ascii_strdown(key, -1);
    bool is_nested = false;

    if (strcmp(word, "only") == 0 || strcmp(word, "exclude") == 0)
        return set_filter(*word == 'o' ? &job->only : &job->exclude, value);
    if (strcmp(word, "name") == 0) {
        job->domain = job->domain ?: value;
    } else if (strcmp(word, "library") == 0) {
        job->library_name = job->library_name ?: value;
    } else if (strcmp(word, "headers") == 0) {
        for (char **header = split(value, ",;"); *header != NULL; header++)
            g_ptr_array_add(job->headers, *header);
    } else if (strcmp(word, "nested") != 0) {
        return "there is no such key; use one of: name headers library only exclude nested";
    } else if (parse_switch(value, &is_nested) != NULL) {
        return parse_switch(value, &is_nested);
    }
    job->traces_nested |= is_nested;
    return NULL;
}

bool recipe_load(struct job *job, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    static const char no_break_space[] = "\xc2\xa0";
    char *text;
    gsize length;

    job->recipe = g_key_file_new();
    if (job->recipe_path == NULL)
        return true;
    if (!g_file_get_contents(job->recipe_path, &text, &length, error))
        return false;

    GString *plain = g_string_new_len(text, (gssize)length);

    /* As editors and web pages leave them. */
    g_string_replace(plain, byte_order_mark, "", 1);
    g_string_replace(plain, no_break_space, " ", 0);
    g_strdelimit(plain->str, "\r", '\n');
    if (!g_key_file_load_from_data(job->recipe, plain->str, plain->len, G_KEY_FILE_NONE, error)) {
        g_prefix_error(error, "%s: ", job->recipe_path);
        return false;
    }
    for (char **group = g_key_file_get_groups(job->recipe, NULL); *group != NULL; group++) {
        for (char **key = g_key_file_get_keys(job->recipe, *group, NULL, NULL);
             is_main_group(*group) && *key != NULL; key++) {
            const char *fault = apply_to_job(job, *key, value_of(job, *group, *key));

            if (fault != NULL)
                return fail(job, *group, *key, fault, error);
        }
    }
    return true;
}

/* One misspelt name in a list would otherwise pass unseen. */
static const char *find_idle_glob(const struct job *job, const char *filter)
{
    for (char **glob = split(filter, ","); *glob != NULL; glob++) {
        bool has_matched = **glob == '!';

        for (unsigned i = 0; !has_matched && i < job->functions->len; i++)
            has_matched = calltap_filter_match(
                              *glob, "", ((struct function *)job->functions->pdata[i])->name) > 0;
        if (!has_matched)
            return g_strdup_printf("the headers declare no such function as '%s'", *glob);
    }
    return NULL;
}

static bool apply_group(struct job *job, const char *group, GError **error)
{
    GStrv keys = g_key_file_get_keys(job->recipe, group, NULL, NULL);
    char *filter = NULL;
    const char *fault = set_filter(&filter, g_strdup(group)) ?: find_idle_glob(job, filter);

    for (unsigned i = 0; fault == NULL && i < job->functions->len; i++) {
        struct function *function = job->functions->pdata[i];

        if (calltap_filter_match(filter, "", function->name) <= 0)
            continue;
        for (char **key = keys; function->left_alone == NULL && *key != NULL; key++) {
            fault =
                apply_to_function(&(struct rule){job, function, value_of(job, group, *key)}, *key);
            if (fault != NULL)
                return fail(job, group, *key, g_strdup_printf("for %s, %s", function->name, fault),
                            error);
        }
    }
    return fault == NULL || fail(job, group, "group", fault, error);
}

bool recipe_apply(struct job *job, GError **error)
{
    recipe_evaluate_names(job);
    for (char **group = g_key_file_get_groups(job->recipe, NULL); *group != NULL; group++) {
        if (!is_main_group(*group) && !apply_group(job, *group, error))
            return false;
    }
    return true;
}
