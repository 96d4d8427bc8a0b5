/* Making the plan of a module, as format/plan.h lays it out. */
#include "tools/plan/writer.h"

#include "tools/plan/facts.h"
#include "tools/plan/refusals.h"
#include "tools/render/text.h"

enum {
    MAX_NOTICE = 255
};

struct writer {
    GArray *functions;
    GArray *values;
    GString *texts;
    GHashTable *text_offsets;
    GHashTable *first_values; /* by the bytes of a function's values */
    unsigned refused;
    unsigned left_out;
};

static uint32_t add_text(struct writer *writer, const char *text)
{
    if (text == NULL || *text == '\0')
        return 0;

    uint32_t offset = GPOINTER_TO_UINT(g_hash_table_lookup(writer->text_offsets, text));

    if (offset == 0) {
        offset = writer->texts->len;
        g_string_append_len(writer->texts, text, (gssize)strlen(text) + 1);
        g_hash_table_insert(writer->text_offsets, g_strdup(text), GUINT_TO_POINTER(offset));
    }
    return offset;
}

static uint32_t add_values(struct writer *writer, const struct ct_signature *signature)
{
    struct ct_plan_value values[CT_MAX_PROBED_ARGS + 1] = {0};
    unsigned count = signature->arg_count + signature->has_result;

    for (unsigned i = 0; i < count; i++) {
        const struct ct_passed_value *value = &signature->values[i];

        values[i].name = add_text(writer, value->name);
        values[i].type_name = add_text(writer, value->type_name);
        values[i].enumerators = add_text(writer, value->enumerators);
        values[i].details = add_text(writer, value->details);
        values[i].size = value->size;
        values[i].type = value->type;
        values[i].piece_count = value->piece_count;
        memcpy(values[i].pieces, value->pieces, value->piece_count * sizeof *value->pieces);
    }

    g_autoptr(GBytes) key = g_bytes_new(values, count * sizeof *values);
    void *first;

    if (!g_hash_table_lookup_extended(writer->first_values, key, NULL, &first)) {
        first = GUINT_TO_POINTER(writer->values->len);
        g_array_append_vals(writer->values, values, count);
        g_hash_table_insert(writer->first_values, g_steal_pointer(&key), first);
    }
    return GPOINTER_TO_UINT(first);
}

static void add_function(struct writer *writer, const struct selected *selected,
                         const struct function_facts *facts)
{
    g_autofree char *name = name_of_site(&selected->alias->name);
    struct ct_plan_function planned = {
        .address = selected->function->address,
        .name = add_text(writer, name),
        .line = facts->line,
        .patch = selected->function->patch,
    };

    planned.file = add_text(writer, facts->file);
    if (facts->is_typed) {
        planned.first_value = add_values(writer, &facts->signature);
        planned.arg_count = facts->signature.arg_count;
        planned.flags |= facts->signature.has_result ? CT_FUNCTION_HAS_RESULT : 0;
        planned.flags |= facts->signature.can_be_skipped ? CT_FUNCTION_CAN_BE_SKIPPED : 0;
    } else {
        planned.flags |= CT_FUNCTION_IS_UNTYPED;
    }
    planned.flags |= selected->function->loops_to_entry ? CT_FUNCTION_LOOPS_TO_ENTRY : 0;
    planned.flags |= facts->does_not_return ? CT_FUNCTION_DOES_NOT_RETURN : 0;
    g_array_append_val(writer->functions, planned);
}

static void start_clause(GString *notice, const char *domain)
{
    if (notice->len > 0)
        g_string_append(notice, "; ");
    else
        g_string_append_printf(notice, "in %s, ", domain);
}

static uint32_t add_notice(struct writer *writer, struct binary *binary, const GArray *selection,
                           const char *remark)
{
    g_autoptr(GString) notice = g_string_new(remark);
    unsigned inlined = 0;

    if (writer->functions->len > 0)
        inlined = facts_count_inlined(binary, (struct selected *)selection->data, selection->len);
    if (writer->refused > 0) {
        start_clause(notice, binary->domain);
        g_string_append_printf(notice, "%u of %u selected functions cannot be probed",
                               writer->refused, selection->len);
    }
    if (writer->left_out > 0) {
        start_clause(notice, binary->domain);
        g_string_append_printf(notice, "%u functions beyond the first %d are left out",
                               writer->left_out, CT_MAX_PLANNED);
    }
    if (inlined > 0) {
        start_clause(notice, binary->domain);
        g_string_append_printf(notice, "%u inlined %s not seen", inlined,
                               inlined == 1 ? "copy is" : "copies are");
    }
    if (notice->len == 0)
        return 0;

    g_autofree char *pointer = g_strdup_printf("; see 'calltap list --functions %s'", binary->path);

    if (notice->len + strlen(pointer) <= MAX_NOTICE)
        g_string_append(notice, pointer);
    else
        g_string_append(notice, "; see 'calltap list --functions'");

    g_autofree char *printable = text_printable(notice->str);
    const char *end;

    g_utf8_validate(printable, (gssize)MIN(strlen(printable), MAX_NOTICE), &end);
    printable[end - printable] = '\0';
    return add_text(writer, printable);
}

static GBytes *finish(struct writer *writer, struct ct_plan_header *header)
{
    GByteArray *plan = g_byte_array_new();

    header->function_count = writer->functions->len;
    header->value_count = writer->values->len;
    header->text_size = writer->texts->len;
    g_byte_array_append(plan, (uint8_t *)header, sizeof *header);
    g_byte_array_append(plan, (uint8_t *)writer->functions->data,
                        header->function_count * sizeof(struct ct_plan_function));
    g_byte_array_append(plan, (uint8_t *)writer->values->data,
                        header->value_count * sizeof(struct ct_plan_value));
    g_byte_array_append(plan, (uint8_t *)writer->texts->str, header->text_size);
    g_array_unref(writer->functions);
    g_array_unref(writer->values);
    g_string_free(writer->texts, TRUE);
    g_hash_table_unref(writer->text_offsets);
    g_hash_table_unref(writer->first_values);
    return g_byte_array_free_to_bytes(plan);
}

GBytes *plan_make(struct binary *binary, const GArray *terms, GHashTable *prototypes,
                  const char *remark)
{
    g_autoptr(GArray) selection = terms_select(terms, binary);
    struct ct_plan_header header = {.magic = CT_PLAN_MAGIC, .key = binary->key};
    struct writer writer = {
        .functions = g_array_new(FALSE, FALSE, sizeof(struct ct_plan_function)),
        .values = g_array_new(FALSE, FALSE, sizeof(struct ct_plan_value)),
        .texts = g_string_new_len("", 1),
        .text_offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .first_values =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
    };

    for (unsigned i = 0; i < selection->len; i++) {
        const struct selected *selected = &g_array_index(selection, struct selected, i);
        struct function_facts facts;

        if (refusal_of(binary, selected->function) != NULL) {
            writer.refused++;
        } else if (writer.functions->len == CT_MAX_PLANNED) {
            writer.left_out++;
        } else {
            facts_find(binary, selected, prototypes, &facts);
            add_function(&writer, selected, &facts);
        }
    }
    header.vectors = writer.functions->len > 0 ? binary->functions->vectors : CT_VECTORS_ANY;
    if (writer.functions->len > 0)
        find_runtime_code(binary, &header.runtime_start, &header.runtime_size);
    header.notice = add_notice(&writer, binary, selection, remark);
    return finish(&writer, &header);
}
