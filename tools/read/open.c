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

struct piece {
    char *path;
    uint64_t start_ns;
};

/* Under --keep the oldest pieces go while they are read, and the newest may have no header yet. */
static bool hold(struct piece *piece)
{
    struct source source;
    uint64_t magic = 0;

    if (!source_open(&source, piece->path, NULL))
        return g_file_test(piece->path, G_FILE_TEST_EXISTS);
    source_read(&source, 0, &magic, sizeof magic);
    source_read(&source, offsetof(struct ct_trace_header, start.monotonic_ns), &piece->start_ns,
                sizeof piece->start_ns);
    source_keep(&source, piece->path);
    return magic != 0;
}

static int compare_starts(const void *left, const void *right)
{
    uint64_t left_ns = ((const struct piece *)left)->start_ns;
    uint64_t right_ns = ((const struct piece *)right)->start_ns;

    return (left_ns > right_ns) - (left_ns < right_ns);
}

static size_t stem_length(const char *piece)
{
    return (const char *)memrchr(piece, '.', strrchr(piece, '.') - piece) - piece;
}

/*
 * Add the pieces with the stem of the one at @first to @files, and return how many there were. By
 * their names, those of several windows on one process would be mixed.
 */
static unsigned add_pieces(GPtrArray *files, const GPtrArray *paths, unsigned first)
{
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
    const char *stem = paths->pdata[first];
    unsigned next = first;

    for (; next < paths->len && trace_is_named_as_piece(paths->pdata[next]) &&
           strncmp(paths->pdata[next], stem, stem_length(stem) + 1) == 0;
         next++) {
        struct piece piece = {paths->pdata[next], 0};

        if (hold(&piece))
            g_array_append_val(pieces, piece);
    }
    g_array_sort(pieces, compare_starts);
    for (unsigned i = 0; i < pieces->len; i++)
        g_ptr_array_add(files, g_strdup(g_array_index(pieces, struct piece, i).path));
    return next - first;
}

static bool add_path(GPtrArray *files, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(files, g_strdup(path));
        return true;
    }

    g_autoptr(GPtrArray) inside = list_folder(path, "\\.(calltap|prof)$", error);

    if (inside == NULL)
        return false;

    unsigned before = files->len;

    for (unsigned i = 0; i < inside->len;) {
        if (trace_is_named_as_piece(inside->pdata[i]))
            i += add_pieces(files, inside, i);
        else
            g_ptr_array_add(files, g_strdup(inside->pdata[i++]));
    }

    bool is_empty = files->len == before;

    if (is_empty)
        g_set_error(error, TRACE_ERROR, 0,
                    "%s holds no trace; a static or set-uid program cannot be recorded", path);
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
