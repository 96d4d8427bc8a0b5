/*
 * Printing JSON whose long lists are never whole in memory.
 *
 * As Jansson's values, a row takes ten times the room of its text. So a long list is first only an
 * empty array, beside which we note who can list its elements. Printing walks the objects down to
 * such arrays, and each element is then made, printed and freed in turn.
 */
#include "tools/render/json_list.h"

enum {
    INDENT = 2,
};

struct json_list {
    json_lister *lister;
    const struct summary *summary;
    json_t *array;
    size_t count;
    struct place_in_text *text; /* NULL while the array is filled */
};

struct place_in_text {
    FILE *stream;
    int depth;
};

/* Those that have not been listed, by their arrays. */
static GHashTable *lists;

json_t *json_list_later(json_lister *lister, const struct summary *summary)
{
    struct json_list list = {.lister = lister, .summary = summary, .array = json_array()};

    lists = lists ?: g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_hash_table_insert(lists, list.array, g_memdup2(&list, sizeof list));
    return list.array;
}

static void start_line(const struct place_in_text *text)
{
    putc_unlocked('\n', text->stream);
    for (int i = 0; i < text->depth * INDENT; i++)
        putc_unlocked(' ', text->stream);
}

static int put_indented(const char *bytes, size_t size, void *data)
{
    const struct place_in_text *text = data;

    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '\n')
            start_line(text);
        else
            putc_unlocked(bytes[i], text->stream);
    }
    return 0;
}

static void print_whole(const json_t *value, struct place_in_text *text)
{
    json_dump_callback(value, put_indented, text,
                       JSON_ENCODE_ANY | JSON_INDENT(INDENT) | JSON_OUR_PRECISION);
}

static void start_member(size_t index, const struct place_in_text *text)
{
    if (index > 0)
        putc_unlocked(',', text->stream);
    start_line(text);
}

static void end_members(size_t count, char bracket, const struct place_in_text *text)
{
    if (count > 0)
        start_line(text);
    putc_unlocked(bracket, text->stream);
}

size_t json_list_add(struct json_list *list, json_t *element)
{
    if (list->text == NULL) {
        json_array_append(list->array, element);
    } else {
        start_member(list->count, list->text);
        print_whole(element, list->text);
    }
    json_decref(element);
    return list->count++;
}

static void print_value(json_t *value, struct place_in_text text)
{
    struct json_list *list = lists != NULL ? g_hash_table_lookup(lists, value) : NULL;
    struct place_in_text inside = {text.stream, text.depth + 1};
    size_t count = 0;
    const char *key;
    json_t *member;

    if (list != NULL) {
        putc_unlocked('[', text.stream);
        list->text = &inside;
        list->lister(list, list->summary);
        end_members(list->count, ']', &text);
        g_hash_table_remove(lists, value);
    } else if (json_is_object(value)) {
        putc_unlocked('{', text.stream);
        json_object_foreach(value, key, member) {
            json_auto_t *name = json_string(key);

            start_member(count++, &inside);
            print_whole(name, &inside);
            fputs(": ", text.stream);
            print_value(member, inside);
        }
        end_members(count, '}', &text);
    } else {
        print_whole(value, &text);
    }
}

static gboolean fill(void *array, void *data, void *unused)
{
    struct json_list *list = data;

    (void)array;
    (void)unused;
    list->lister(list, list->summary);
    return TRUE;
}

void json_fill_lists(void)
{
    if (lists != NULL)
        g_hash_table_foreach_remove(lists, fill, NULL);
}

void json_print(json_t *value, FILE *stream)
{
    print_value(value, (struct place_in_text){stream, 0});
    fputc('\n', stream);
    json_decref(value);
}
