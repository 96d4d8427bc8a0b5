/*
 * Writing the details of a type.
 *
 * From one pointer all of a program's structs may be reached. So they are written in order of how
 * many pointers lead there, and those beyond a few, or beyond a size, are left out.
 */
#include "tools/details/writer.h"

#include <string.h>

enum {
    MOST_HOPS = 3,
    ROOM = 8192,       /* after which no further struct begins */
    MOST_SIZE = 32768, /* of one */
    LONGEST_ENUMERATORS = 2048,
};

struct entry {
    void *handle;
    unsigned hops;
    GString *text; /* NULL until it is written */
};

struct details_writer {
    details_fields *write_fields;
    size_t handle_size;
    GArray *entries;
    GHashTable *numbers; /* plus 1, by identity */
    GString *key;        /* the identities so far */
};

struct details_writer *details_writer_new(details_fields *write_fields, size_t handle_size)
{
    struct details_writer *writer = g_new(struct details_writer, 1);

    *writer = (struct details_writer){
        write_fields, handle_size, g_array_new(FALSE, FALSE, sizeof(struct entry)),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), g_string_new(NULL)};
    return writer;
}

static struct entry *entry_at(const struct details_writer *writer, unsigned number)
{
    return &g_array_index(writer->entries, struct entry, number);
}

void details_add_struct(struct details_writer *writer, GString *text, const char *identity,
                        const void *handle, unsigned hops)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->numbers, identity));

    if (number == 0 && hops > MOST_HOPS) {
        g_string_append_printf(text, "%c0", CT_DETAIL_UNKNOWN);
        return;
    }
    if (number == 0) {
        g_array_append_vals(writer->entries,
                            &(struct entry){g_memdup2(handle, writer->handle_size), hops, NULL}, 1);
        number = writer->entries->len;
        g_hash_table_insert(writer->numbers, g_strdup(identity), GUINT_TO_POINTER(number));
        g_string_append(writer->key, identity);
    }
    entry_at(writer, number - 1)->hops = MIN(entry_at(writer, number - 1)->hops, hops);
    g_string_append_printf(text, "%c%u", CT_DETAIL_STRUCT, number - 1);
}

bool details_begin_field(GString *text, const char *name, uint64_t first_bit, uint64_t width,
                         uint64_t size)
{
    uint64_t offset = first_bit / CHAR_BIT;

    if (*name == '\0' || name[strspn(name, CT_WORD_CHARACTERS)] != '\0' || text->len > MOST_SIZE ||
        (width > 0 && (size == 0 || width > size * CHAR_BIT)))
        return false;
    if (width == 0) {
        g_string_append_printf(text, ";%s@%" G_GUINT64_FORMAT ":", name, offset);
        return true;
    }

    /* From the start of its own integer, unless the struct is packed. */
    if (first_bit % (size * CHAR_BIT) + width <= size * CHAR_BIT)
        offset = offset / size * size;
    g_string_append_printf(text, ";%s@%" G_GUINT64_FORMAT ".%u.%u:", name, offset,
                           (unsigned)(first_bit - offset * CHAR_BIT), (unsigned)width);
    return true;
}

void details_add_integer(GString *text, enum ct_detail_kind kind, uint64_t size,
                         const char *enumerators)
{
    g_string_append_printf(text, "%c%" G_GUINT64_FORMAT,
                           size > sizeof(uint64_t) ? CT_DETAIL_UNKNOWN : (int)kind, size);
    if (enumerators != NULL && strlen(enumerators) <= LONGEST_ENUMERATORS &&
        enumerators[strspn(enumerators, CT_WORD_CHARACTERS "-= ")] == '\0')
        g_string_append_printf(text, "(%s)", enumerators);
}

static char *write_all(struct details_writer *writer, const char *type)
{
    GString *all = g_string_new(type);
    size_t size = 0;

    for (unsigned hops = 0; hops <= MOST_HOPS; hops++) {
        for (unsigned i = 0; i < writer->entries->len && size < ROOM; i++) {
            struct entry entry = *entry_at(writer, i);

            if (entry.text != NULL || entry.hops > hops)
                continue;
            entry.text = entry_at(writer, i)->text = g_string_new(NULL);
            writer->write_fields(writer, entry.handle, hops, entry.text);
            size += entry.text->len;
        }
    }
    for (unsigned i = 0; i < writer->entries->len; i++)
        g_string_append_printf(
            all, "|%s", entry_at(writer, i)->text != NULL ? entry_at(writer, i)->text->str : "");
    return g_string_free(all, FALSE);
}

static void free_writer(struct details_writer *writer)
{
    for (unsigned i = 0; i < writer->entries->len; i++) {
        g_free(entry_at(writer, i)->handle);
        if (entry_at(writer, i)->text != NULL)
            g_string_free(entry_at(writer, i)->text, TRUE);
    }
    g_array_unref(writer->entries);
    g_hash_table_unref(writer->numbers);
    g_string_free(writer->key, TRUE);
    g_free(writer);
}

/* Each unit of a program describes the same structs again. */
const char *details_finish(struct details_writer *writer, const char *type)
{
    static GHashTable *written;
    const char *key = g_string_append(writer->key, type)->str;
    bool adds_nothing = strchr("iubfpx", *type) != NULL ||
                        (strchr("*&", *type) != NULL && type[1] == CT_DETAIL_UNKNOWN);

    written = written ?: g_hash_table_new(g_str_hash, g_str_equal);
    if (!adds_nothing && !g_hash_table_contains(written, key))
        g_hash_table_insert(written, g_strdup(key), write_all(writer, type));

    const char *details = g_hash_table_lookup(written, key);

    free_writer(writer);
    return details;
}

/* Such as xmlChar and gchar; but u_char and guchar are bytes. */
bool details_names_characters(const char *name)
{
    return strcasestr(name, "char") != NULL && strcasestr(name, "uchar") == NULL &&
           strcasestr(name, "u_char") == NULL;
}

bool details_names_mode(const char *name)
{
    return strcmp(name + strspn(name, "_"), "mode_t") == 0;
}

bool details_names_socket_address(const char *name)
{
    return g_strv_contains((const char *[]){"sockaddr", "sockaddr_storage", "sockaddr_in",
                                            "sockaddr_in6", "sockaddr_un", NULL},
                           name);
}
