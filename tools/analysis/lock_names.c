/* What a lock is called, and which frames only pass a call on to it. */
#include "tools/analysis/locks.h"

#include <string.h>

/* The lock classes of libstdc++ and libc++. A function template's name starts with its type. */
#define LOCK_FUNCTION                                                                   \
    "^(\\w+ )?(__gthread_|std::(__\\w+::)*_*(\\w*mutex|glibcxx_rwlock|libcpp_|condvar|" \
    "condition_variable|(unique|scoped|shared|try)_lock|lock(_guard|_impl|_first)?<))"

static bool is_lock_function(const struct place *place)
{
    static GRegex *pattern;
    const char *name = place->function->name;

    /* A thread that was found waiting stands inside the C library. */
    if (g_str_has_prefix(place->function->module, "libc.so"))
        return true;

    /* Without a linkage name it lacks its class, but its header tells. */
    if (place->is_inlined && place_is_in_cxx_library(place))
        return true;
    if (strstr(name, "std::") == NULL && !g_str_has_prefix(name, "__"))
        return false;
    if (pattern == NULL)
        pattern = g_regex_new(LOCK_FUNCTION, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return g_regex_match(pattern, name, 0, NULL);
}

const struct stack *lock_stack_find(struct stack_table *table, unsigned context)
{
    const struct stack *stack = stack_table_find(table, context);

    while (stack->caller != NULL && is_lock_function(stack->place))
        stack = stack->caller;
    return stack;
}

static char *describe_origin(const struct lock_name *name, bool with_line)
{
    const struct place *place = name->place;
    GString *text = g_string_new(name->is_initialised ? "made in " : "first used in ");

    g_string_append(text, place->function->name);
    if (with_line && *place->file != '\0') {
        g_autofree char *file = g_path_get_basename(place->file);

        g_string_append_printf(text, " (%s:%u)", file, place->line);
    }
    return g_string_free(text, FALSE);
}

char *lock_name(const struct lock *lock)
{
    const struct data_symbol *symbol = &lock->name.symbol;

    if (symbol->name != NULL && symbol->offset == 0)
        return g_strdup(symbol->name);
    if (symbol->name != NULL)
        return g_strdup_printf("%s+%" G_GUINT64_FORMAT, symbol->name, symbol->offset);
    if (lock->name.place != NULL)
        return describe_origin(&lock->name, true);
    return g_strdup_printf("%#" G_GINT64_MODIFIER "x", lock->address);
}

char *lock_group_name(const struct lock_group *group)
{
    return group->count == 1 || group->worst->name.place != NULL ? lock_name(group->worst)
                                                                 : lock_group_key(group);
}

char *lock_group_key(const struct lock_group *group)
{
    const struct lock_name *name = &group->worst->name;

    if (name->symbol.name != NULL)
        return group->has_many_offsets ? g_strdup(name->symbol.name) : lock_name(group->worst);
    return name->place != NULL ? describe_origin(name, false) : g_strdup("[unnamed locks]");
}

const char *lock_kind_name(enum ct_lock_kind kind)
{
    switch (kind) {
    case CT_LOCK_MUTEX:
        return "mutex";
    case CT_LOCK_READ_WRITE:
        return "rwlock";
    case CT_LOCK_SPIN:
        return "spinlock";
    default:
        return "unknown";
    }
}
