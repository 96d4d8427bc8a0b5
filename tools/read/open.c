/* Finding traces, and opening them in whichever format they have. */
#include "tools/read/open.h"

#include "tools/read/native.h"
#include "tools/read/ucx.h"

#include <string.h>

static int compare_paths(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* The sorted paths in @folder whose names match @pattern. */
static GPtrArray *list_folder(const char *folder, const char *pattern, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, error);

    if (dir == NULL)
        return NULL;

    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; (name = g_dir_read_name(dir)) != NULL;) {
        if (g_regex_match_simple(pattern, name, G_REGEX_RAW, 0))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

bool trace_is_named_as_piece(const char *path)
{
    return g_regex_match_simple("\\.\\d{6,}(-\\d+)?\\.calltap$", path, G_REGEX_RAW, 0);
}

/* Under --keep the oldest pieces go while they are read, and the newest may have no header yet. */
static bool hold_if_piece(const char *path)
{
    struct source source;
    uint64_t magic = 0;

    if (!trace_is_named_as_piece(path))
        return true;
    if (!source_open(&source, path, NULL))
        return g_file_test(path, G_FILE_TEST_EXISTS);
    source_read(&source, 0, &magic, sizeof magic);
    source_keep(&source, path);
    return magic != 0;
}

static bool add_path(GPtrArray *files, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(files, g_strdup(path));
        return true;
    }

    GPtrArray *inside = list_folder(path, "\\.(calltap|prof)$", error);

    if (inside == NULL)
        return false;

    for (unsigned i = 0; i < inside->len; i++) {
        if (!hold_if_piece(inside->pdata[i]))
            g_ptr_array_remove_index(inside, i--);
    }

    bool is_empty = inside->len == 0;

    if (is_empty)
        g_set_error(error, TRACE_ERROR, 0,
                    "%s holds no trace; a static or set-uid program cannot be recorded", path);
    g_ptr_array_extend_and_steal(files, inside);
    return !is_empty;
}

static bool add_newest(GPtrArray *files, GError **error)
{
    g_autoptr(GPtrArray) folders = list_folder(".", "^calltap-\\d{8}-\\d{6}(-\\d+)?$", error);

    if (folders == NULL)
        return false;
    if (folders->len == 0) {
        g_set_error(error, TRACE_ERROR, 0,
                    "there is no calltap-DATE-TIME folder here; name a trace or its folder, or "
                    "make one with 'calltap record'");
        return false;
    }
    return add_path(files, folders->pdata[folders->len - 1], error);
}

GPtrArray *trace_find(char *const *paths, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);

    if (paths[0] == NULL && !add_newest(files, error))
        return NULL;
    for (; *paths != NULL; paths++) {
        if (!add_path(files, *paths, error))
            return NULL;
    }
    return g_steal_pointer(&files);
}

struct trace *trace_open(const char *path, GError **error)
{
    struct source source;

    if (!source_open(&source, path, error))
        return NULL;
    if (native_recognises(&source))
        return native_open(&source, path, error);
    if (ucx_recognises(&source))
        return ucx_open(&source, path, error);
    g_set_error(error, TRACE_ERROR, 0, "%s is %s", path,
                source.size == 0 ? "empty" : "neither a calltap trace nor a UCX profile");
    source_close(&source);
    return NULL;
}
