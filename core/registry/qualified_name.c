/*
 * The name of a C++ function with its classes and namespaces, out of __PRETTY_FUNCTION__.
 *
 * Words are gathered from left to right. A space or a star shows that they were the result's type,
 * and starts over. A list of parameters ends the name, unless "::" follows, as it does for a local
 * class or a lambda. Template arguments and unnamed namespaces are dropped, so that gcc and clang
 * give the same name.
 */
#include "core/registry/qualified_name.h"

#include "base/text.h"

#include <string.h>

struct reader {
    const char *at;
    char *name;
    size_t length;
    size_t size;
    bool is_cut;
};

static bool take(struct reader *reader, const char *text)
{
    bool is_there = strncmp(reader->at, text, strlen(text)) == 0;

    if (is_there)
        reader->at += strlen(text);
    return is_there;
}

static void add(struct reader *reader, const char *text, size_t length)
{
    if (reader->length + length >= reader->size) {
        reader->is_cut = true;
        return;
    }
    memcpy(reader->name + reader->length, text, length);
    reader->length += length;
}

static void copy(struct reader *reader, size_t length)
{
    add(reader, reader->at, length);
    reader->at += length;
}

/* From an opening bracket to behind its partner. Inside parentheses, "<" and ">" may compare. */
static void skip_brackets(struct reader *reader)
{
    int round = 0;
    int angle = 0;

    do {
        char letter = *reader->at++;

        round += (letter == '(') - (letter == ')');
        if (round == 0)
            angle += (letter == '<') - (letter == '>');
    } while (*reader->at != '\0' && (round > 0 || angle > 0));
}

/* Return whether the function is only the scope of a further name. */
static bool skip_parameters(struct reader *reader)
{
    skip_brackets(reader);
    while (take(reader, " const") || take(reader, " volatile") || take(reader, " &") ||
           take(reader, "&"))
        ;
    return strncmp(reader->at, "::", strlen("::")) == 0;
}

static void read_word(struct reader *reader, size_t length)
{
    struct ct_span word = {reader->at, reader->at + length};

    if (length == strlen("decltype") && memcmp(word.start, "decltype", length) == 0) {
        reader->at += length + (*word.end == ' ');
        if (*reader->at == '(')
            skip_brackets(reader);
        return;
    }
    copy(reader, length);
    if (length != strlen("operator") || memcmp(word.start, "operator", length) != 0)
        return;
    if (take(reader, "()"))
        add(reader, "()", strlen("()"));
    copy(reader, strcspn(reader->at, "("));
}

/* Return false at the end of the name. */
static bool read_piece(struct reader *reader)
{
    size_t word = strspn(reader->at, CT_WORD_CHARACTERS);

    if (take(reader, "{anonymous}::") || take(reader, "(anonymous namespace)::"))
        return true;
    if (take(reader, "(anonymous class)::operator()") || take(reader, "(lambda)::operator()")) {
        add(reader, "lambda", strlen("lambda"));
    } else if (word > 0) {
        read_word(reader, word);
    } else if (*reader->at == '<') {
        if (strncmp(reader->at, "<lambda", strlen("<lambda")) == 0 &&
            (reader->length == 0 || reader->name[reader->length - 1] == ':'))
            add(reader, "lambda", strlen("lambda"));
        skip_brackets(reader);
    } else if (*reader->at == '(' && reader->length > 0) {
        return skip_parameters(reader);
    } else if (take(reader, " [")) {
        return false;
    } else if (strchr(" *&(", *reader->at) != NULL) {
        reader->at++;
        reader->length = 0;
        reader->is_cut = false;
    } else {
        copy(reader, 1);
    }
    return true;
}

bool ct_qualified_name(const char *pretty, char *name, size_t size)
{
    struct reader reader = {.at = pretty, .name = name, .size = size};

    while (*reader.at != '\0' && read_piece(&reader))
        ;
    name[reader.length] = '\0';
    return reader.length > 0 && !reader.is_cut;
}
