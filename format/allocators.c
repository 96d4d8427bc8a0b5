/* The functions that --heap follows, and the way to name further ones. */
#include "format/allocators.h"

#include "base/filter.h"

#include <calltap/base.h>

#include <errno.h>
#include <string.h>

enum {
    MODELS = 4, /* the first ones, which a user's function can be like */
};

const struct ct_allocator_function ct_allocator_functions[] = {
    {"malloc", CT_ALLOCATES, {0, 0, 1}, true},
    {"calloc", CT_ALLOCATES, {0, 1, 2}, true},
    {"realloc", CT_REALLOCATES, {1, 0, 2}, true},
    {"free", CT_FREES, {1, 0, 0}, true},
    {"posix_memalign", CT_ALLOCATES_INTO, {1, 0, 3}, true},
    {"aligned_alloc", CT_ALLOCATES, {0, 0, 2}, true},
    {"memalign", CT_ALLOCATES, {0, 0, 2}, true},
    {"valloc", CT_ALLOCATES, {0, 0, 1}, true},
    {"pvalloc", CT_ALLOCATES, {0, 0, 1}, true},
    {"operator new", CT_ALLOCATES, {0, 0, 1}, false},
    {"operator new[]", CT_ALLOCATES, {0, 0, 1}, false},
    {"operator delete", CT_FREES, {1, 0, 0}, false},
    {"operator delete[]", CT_FREES, {1, 0, 0}, false},
    {"mallocx", CT_ALLOCATES, {0, 0, 1}, false},
    {"rallocx", CT_REALLOCATES, {1, 0, 2}, false},
    {"dallocx", CT_FREES, {1, 0, 0}, false},
    {"sdallocx", CT_FREES, {1, 0, 0}, false},
    {NULL, 0, {0}, false},
};

static const struct ct_allocator_function *model_called(struct ct_span word)
{
    for (int i = 0; i < MODELS; i++) {
        const char *name = ct_allocator_functions[i].name;

        if (strlen(name) == ct_span_length(word) &&
            strncasecmp(name, word.start, strlen(name)) == 0)
            return &ct_allocator_functions[i];
    }
    return NULL;
}

/* The operands stand in the order in which the models take them. */
static bool parse_arguments(struct ct_span list, struct ct_named_allocator *allocator)
{
    for (int i = 0; i < CT_OPERANDS; i++) {
        struct ct_span *argument = &allocator->arguments[i];

        if (allocator->like->arguments[i] == 0)
            continue;
        if (!ct_span_next(&list, ",", argument) ||
            strspn(argument->start, CT_WORD_CHARACTERS) != ct_span_length(*argument))
            return false;
    }
    return !ct_span_next(&list, ",", &(struct ct_span){0});
}

int ct_named_allocator_next(struct ct_span *list, struct ct_named_allocator *allocator)
{
    struct ct_span item;

    if (!ct_span_next(list, ";", &item))
        return 0;

    const char *equals = ct_span_find(item, "=");
    struct ct_span model = {equals + (equals < item.end), item.end};
    const char *opening = ct_span_find(model, "(");

    *allocator = (struct ct_named_allocator){
        .name = ct_span_trim((struct ct_span){item.start, equals}),
        .like = model_called(ct_span_trim((struct ct_span){model.start, opening})),
    };
    if (ct_span_length(allocator->name) > 0 && ct_span_length(allocator->name) < CT_MAX_GLOB &&
        allocator->like != NULL &&
        (opening == item.end ||
         (item.end[-1] == ')' &&
          parse_arguments((struct ct_span){opening + 1, item.end - 1}, allocator))))
        return 1;
    return calltap_fail(-EINVAL,
                        "an allocator cannot be '%.*s'; write NAME=malloc(SIZE), "
                        "NAME=calloc(COUNT,SIZE), NAME=realloc(BLOCK,SIZE) or NAME=free(BLOCK), "
                        "with arguments such as arg2",
                        (int)ct_span_length(item), item.start);
}
