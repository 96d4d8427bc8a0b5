/*
 * The descendants of a process, as they come and run other programs.
 *
 * A process is known by its pid and its auxiliary vector, which each exec() makes anew. After the
 * first look it must be seen twice, which leaves out those that are gone at once, and gives a child
 * of fork() time to announce itself. A member stays one when its parent ends.
 */
#include "tools/cli/family.h"

#include <unistd.h>

struct member {
    unsigned program;
    bool is_taken;
};

struct family {
    GHashTable *members; /* by their pids */
    bool has_looked;
    bool awaits_any;
};

static unsigned program_of(pid_t pid)
{
    g_autoptr(GBytes) bytes = proc_auxiliary_vector(pid);

    return g_bytes_hash(bytes);
}

static void put(GHashTable *members, pid_t pid, struct member member)
{
    g_hash_table_insert(members, GINT_TO_POINTER(pid), g_memdup2(&member, sizeof member));
}

static GHashTable *new_members(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

struct family *family_new(const struct image *head)
{
    struct family *family = g_new0(struct family, 1);

    family->members = new_members();
    family_note(family, head);
    return family;
}

void family_free(struct family *family)
{
    if (family != NULL)
        g_hash_table_unref(family->members);
    g_free(family);
}

void family_note(struct family *family, const struct image *image)
{
    put(family->members, image->process.pid,
        (struct member){g_bytes_hash(image->auxiliary_vector), true});
}

/* Return whether it is to be taken in now. */
static bool update(struct family *family, GHashTable *members, pid_t pid)
{
    const struct member *known = g_hash_table_lookup(family->members, GINT_TO_POINTER(pid));
    unsigned program = program_of(pid);
    bool is_same = known != NULL && known->program == program;
    bool is_due = is_same || !family->has_looked;

    put(members, pid, (struct member){program, is_due});
    family->awaits_any |= !is_due;
    return is_due && !(is_same && known->is_taken);
}

GArray *family_look(struct family *family)
{
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GList) known = g_hash_table_get_keys(family->members);
    GArray *newcomers = g_array_new(FALSE, FALSE, sizeof(pid_t));
    GHashTable *members = new_members();

    for (const GList *item = known; item != NULL; item = item->next)
        g_array_append_vals(queue, &(pid_t){GPOINTER_TO_INT(item->data)}, 1);
    family->awaits_any = false;
    for (unsigned i = 0; i < queue->len; i++) {
        pid_t pid = g_array_index(queue, pid_t, i);

        if (pid == getpid() || g_hash_table_contains(members, GINT_TO_POINTER(pid)) ||
            !process_find(&(struct target){0}, pid))
            continue;
        if (update(family, members, pid))
            g_array_append_val(newcomers, pid);

        g_autoptr(GArray) children = process_children(pid);

        g_array_append_vals(queue, children->data, children->len);
    }
    g_hash_table_unref(family->members);
    family->members = members;
    family->has_looked = true;
    return newcomers;
}

bool family_awaits_any(const struct family *family)
{
    return family->awaits_any;
}
