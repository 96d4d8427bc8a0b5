/*
 * The page's data, and the files that it is put into.
 *
 * The data is one JSON object, compressed. Its short parts are objects of Jansson; each long list
 * is a table, which those refer to by its index. The scripts are modules, so that they can be
 * checked and tested one by one. Here they become one, by losing their imports and exports.
 */
#include "tools/page/parts.h"
#include "tools/page/tracks.h"
#include "tools/render/text.h"

/* From embedded.S. */
extern const char page_html[], page_style[], page_script[];

static unsigned hash_function(const void *function)
{
    return g_str_hash(((const struct function *)function)->name);
}

static gboolean is_same_function(const void *left_data, const void *right_data)
{
    const struct function *left = left_data;
    const struct function *right = right_data;

    return left->name == right->name && left->module == right->module &&
           left->declared_in == right->declared_in && left->kind == right->kind;
}

struct page *page_new(const char *subject)
{
    struct page *page = g_new0(struct page, 1);

    page->data = json_object();
    page->subject = json_object();
    json_object_set_new(page->data, subject, page->subject);
    page->tables = g_ptr_array_new_with_free_func(table_free);
    page->notes = g_ptr_array_new_with_free_func(g_free);
    page->functions = page_add_table(page, page->data, "functions", "name module kind file line");
    page->function_indexes = g_hash_table_new_full(hash_function, is_same_function, g_free, NULL);
    return page;
}

struct table *page_add_table(struct page *page, json_t *object, const char *key,
                             const char *columns)
{
    struct table *table = table_new(columns);

    json_object_set_new(object, key, json_count(page->tables->len));
    g_ptr_array_add(page->tables, table);
    return table;
}

unsigned page_function(struct page *page, const struct place *place)
{
    const struct function *function = place->function;
    struct function key = *function;
    void *index;

    if (page->matches_by_name) {
        key.declared_in = NULL;
        key.module = function->kind == FUNCTION_SITE ? function->module : NULL;
    }
    if (g_hash_table_lookup_extended(page->function_indexes, &key, NULL, &index))
        return GPOINTER_TO_UINT(index);
    index = GUINT_TO_POINTER(table_rows(page->functions));
    g_hash_table_insert(page->function_indexes, g_memdup2(&key, sizeof key), index);
    table_add_text(page->functions, function->name);
    table_add_text(page->functions, function->module);
    table_add_text(page->functions, function_kind_name(function));
    table_add_text(page->functions, place->file);
    table_add(page->functions, place->line);
    return GPOINTER_TO_UINT(index);
}

const struct place *place_of_site(const struct summary *summary, const struct site *site)
{
    return naming_places(summary->naming, &(struct context){.site = site})[0];
}

static int pack_json(const char *json, size_t size, void *pack)
{
    pack_add(pack, json, size);
    return 0;
}

static void write_data(const struct page *page, FILE *stream)
{
    struct pack *pack = pack_new(stream);

    pack_add_text(pack, "{\"data\":");
    json_dump_callback(page->data, pack_json, pack, JSON_COMPACT | JSON_OUR_PRECISION);
    for (unsigned i = 0; i < page->tables->len; i++) {
        pack_add_text(pack, i == 0 ? ",\"tables\":[" : ",");
        table_write(page->tables->pdata[i], pack);
    }
    pack_add_text(pack, "]}");
    pack_finish(pack);
}

static void write_notes(const GPtrArray *notes, FILE *stream)
{
    for (unsigned i = 0; i < notes->len; i++) {
        g_autofree char *printable = text_printable(notes->pdata[i]);
        g_autofree char *markup = g_markup_escape_text(printable, -1);

        fprintf(stream, "<li>%s</li>", markup);
    }
}

static void write_script(FILE *stream)
{
    g_autoptr(GRegex) links = g_regex_new("^(import [^;]*;\n|export )", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *script = g_regex_replace_literal(links, page_script, -1, 0, "", 0, NULL);

    fputs(script, stream);
}

void page_write(struct page *page, FILE *stream)
{
    enum {
        BEFORE_STYLE,
        BEFORE_NOTES,
        BEFORE_DATA,
        BEFORE_SCRIPT,
        AFTER_SCRIPT
    };
    g_auto(GStrv) pieces = g_regex_split_simple("@(?:STYLE|NOTES|DATA|SCRIPT)@", page_html, 0, 0);

    g_clear_pointer(&page->tracks, tracks_finish);
    fprintf(stream, "%s%s%s", pieces[BEFORE_STYLE], page_style, pieces[BEFORE_NOTES]);
    write_notes(page->notes, stream);
    fputs(pieces[BEFORE_DATA], stream);
    write_data(page, stream);
    fputs(pieces[BEFORE_SCRIPT], stream);
    write_script(stream);
    fputs(pieces[AFTER_SCRIPT], stream);
    json_decref(page->data);
    g_ptr_array_unref(page->tables);
    g_ptr_array_unref(page->notes);
    g_hash_table_unref(page->function_indexes);
    g_free(page);
}
