/* Naming the library's headers in generated files that must work in any checkout. */
#include "tools/wrap/model.h"

#include <stdlib.h>
#include <string.h>

#define SYSTEM_FOLDER "/usr/include/"

/* With no links in it, as far as it exists. */
static char *resolve(const char *path)
{
    char *resolved = realpath(path, NULL);

    if (resolved != NULL)
        return resolved;

    char *absolute = g_canonicalize_filename(path, NULL);

    return g_canonicalize_filename(g_path_get_basename(absolute),
                                   resolve(g_path_get_dirname(absolute)));
}

/* The way from the output's folder to @path. */
static char *relative_path(const struct job *job, const char *path)
{
    GStrv from = g_strsplit(resolve(job->output) + 1, "/", -1);
    GStrv to = g_strsplit(resolve(path) + 1, "/", -1);
    GString *way = g_string_new(NULL);

    while (*from != NULL && to[1] != NULL && strcmp(*from, *to) == 0) {
        from++;
        to++;
    }
    for (; *from != NULL; from++)
        g_string_append(way, "../");
    return g_string_free(g_string_append(way, g_strjoinv("/", to)), FALSE);
}

char *find_header(const struct job *job, const char *header)
{
    if (g_file_test(header, G_FILE_TEST_IS_REGULAR))
        return resolve(header);
    for (unsigned i = 0; i < job->flags->len; i++) {
        const char *flag = job->flags->pdata[i];

        if (!g_str_has_prefix(flag, "-I"))
            continue;

        g_autofree char *path = g_build_filename(flag + strlen("-I"), header, NULL);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return resolve(path);
    }
    return NULL;
}

bool is_beside_headers(const struct job *job, const char *file)
{
    g_autofree char *path = resolve(file);

    for (unsigned i = 0; i < job->headers->len; i++) {
        g_autofree char *header = find_header(job, job->headers->pdata[i]);

        if (header == NULL)
            continue;

        size_t folder_length = strrchr(header, '/') + 1 - header;

        if (g_str_has_prefix(header, SYSTEM_FOLDER) ? strcmp(path, header) == 0
                                                    : strncmp(path, header, folder_length) == 0)
            return true;
    }
    return false;
}

/* If the folder is moved away from the header, the project's own -I finds that. */
char *portable_include_lines(const struct job *job)
{
    GString *text = g_string_new(NULL);

    for (unsigned i = 0; i < job->headers->len; i++) {
        const char *header = job->headers->pdata[i];
        char *path = find_header(job, header);
        bool is_file = g_file_test(header, G_FILE_TEST_IS_REGULAR);

        if (path == NULL || (!is_file && g_str_has_prefix(path, SYSTEM_FOLDER)))
            g_string_append_printf(text, "#include <%s>\n", header);
        else if (g_str_has_prefix(path, SYSTEM_FOLDER))
            g_string_append_printf(text, "#include <%s>\n", path + strlen(SYSTEM_FOLDER));
        else
            g_string_append_printf(
                text,
                "#if __has_include(\"%s\")\n#include \"%s\"\n#else\n#include \"%s\"\n#endif\n",
                relative_path(job, path), relative_path(job, path),
                is_file ? g_path_get_basename(header) : header);
    }
    return g_string_free(text, FALSE);
}

/* From the folder that the output and the header share, which is usually the project's top. */
char *portable_file_name(const struct job *job, const char *file)
{
    char *path = resolve(file);

    if (g_str_has_prefix(path, SYSTEM_FOLDER))
        return path + strlen(SYSTEM_FOLDER);
    path = relative_path(job, path);
    while (g_str_has_prefix(path, "../"))
        path += strlen("../");
    return path;
}
