/*
 * The lists of constants in a recipe, such as "O_RDONLY/O_ACCMODE O_CREAT O_N*". Only the compiler
 * knows their values, and it is asked once for all of them.
 */
#include "tools/wrap/model.h"

#include <fnmatch.h>
#include <string.h>

#define SEPARATORS " \t|"

void recipe_evaluate_names(struct job *job)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    for (char **group = g_key_file_get_groups(job->recipe, NULL); *group != NULL; group++) {
        for (char **key = g_key_file_get_keys(job->recipe, *group, NULL, NULL); *key != NULL;
             key++) {
            if (g_ascii_strcasecmp(*key, "flags") != 0 && g_ascii_strcasecmp(*key, "names") != 0)
                continue;
            for (char **glob = g_strsplit_set(g_key_file_get_value(job->recipe, *group, *key, NULL),
                                              SEPARATORS "/:,;", -1);
                 *glob != NULL; glob++) {
                for (unsigned i = 0; i < job->constant_names->len; i++) {
                    if (fnmatch(*glob, job->constant_names->pdata[i], 0) == 0)
                        g_hash_table_add(names, job->constant_names->pdata[i]);
                }
            }
        }
    }
    job->constants = evaluate_constants(job, names);
}

static const char *add_matches(const struct job *job, const char *glob, const char *mask,
                               GString *text)
{
    bool has_matched = false;

    for (unsigned i = 0; i < job->constant_names->len; i++) {
        const char *name = job->constant_names->pdata[i];
        const char *value =
            fnmatch(glob, name, 0) == 0 ? g_hash_table_lookup(job->constants, name) : NULL;

        /* The C library has many both as an enumerator and as a macro. */
        if (value != NULL && strstr(text->str, g_strdup_printf("=%s ", name)) == NULL)
            g_string_append_printf(text, "%s%s%s=%s ", value, *mask != '\0' ? "/" : "", mask, name);
        has_matched |= value != NULL;
    }
    return has_matched ? NULL : g_strdup_printf("the headers have no integer constant '%s'", glob);
}

const char *recipe_write_names(const struct job *job, const char *list, bool are_flags,
                               char **names)
{
    GString *text = g_string_new(NULL);

    for (char **word = g_strsplit_set(list, SEPARATORS, -1); *word != NULL; word++) {
        GStrv parts = g_strsplit(*word, "/", 2);

        if (**word == '\0')
            continue;
        if (parts[1] != NULL && !are_flags)
            return "only a flag has a mask";

        const char *mask =
            parts[1] == NULL || g_ascii_string_to_unsigned(parts[1], 10, 1, G_MAXUINT64, NULL, NULL)
                ? parts[1] ?: ""
                : g_hash_table_lookup(job->constants, parts[1]);
        const char *fault =
            mask != NULL ? add_matches(job, parts[0], mask, text)
                         : g_strdup_printf("the headers have no integer constant '%s'", parts[1]);

        if (fault != NULL)
            return fault;
    }
    *names = text->str;
    return text->len > 0 ? NULL : "write PARAMETER:CONSTANT CONSTANT...";
}
