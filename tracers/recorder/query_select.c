/* Compiling a recorder's query for each site. It runs in the selector, under the registry lock. */
#include "base/kind.h"
#include "tracers/recorder/io.h"
#include "tracers/recorder/recorder.h"
#include "tracers/recorder/system.h"

#include <string.h>

enum {
    MOST_SITES = 1 << 18, /* the registry's limit */
};

/* Stands for a site that lacks what the condition names. */
static const struct ct_site_query left_out;

struct selecting {
    const calltap_site *site;
    struct calltap_selection *selection;
};

static void *allocate(void *selection, size_t size)
{
    return calltap_selection_alloc(selection, size);
}

/* NULL if it does not fit. Lack of memory makes the enable fail by itself. */
static const struct ct_expression *compile(const struct selecting *selecting, struct ct_span text,
                                           enum ct_purpose purpose)
{
    struct ct_compilation job = {.text = text,
                                 .purpose = purpose,
                                 .site = selecting->site,
                                 .allocate = allocate,
                                 .context = selecting->selection};

    return ct_expression_compile(&job) ? job.expression : NULL;
}

static bool is_early(const struct ct_expression *expression)
{
    return expression != NULL &&
           (expression->traits & (CT_TRAIT_FLEETING | CT_TRAIT_LATE)) == CT_TRAIT_FLEETING;
}

/* As calltap_call_has_failed() decides, for the usual results. */
static struct ct_shortcut failure_of(const struct calltap_arg *result)
{
    const struct calltap_hints *hints = &result->hints;
    struct ct_shortcut failure = {.is_wide = result->size == sizeof(uint64_t), .mask = UINT64_MAX};
    uint64_t limit = failure.is_wide ? hints->failure_value : (int32_t)hints->failure_value;

    if (hints->failure == CALLTAP_FAILURE_BELOW) {
        failure.first = (uint64_t)INT64_MIN;
        failure.span = INT64_MAX;
    } else {
        failure.first = limit + (hints->failure == CALLTAP_FAILURE_UNEQUAL);
        failure.span = hints->failure == CALLTAP_FAILURE_UNEQUAL ? UINT64_MAX - 1 : 0;
    }
    failure.exists = (failure.is_wide || result->size == sizeof(uint32_t)) &&
                     hints->failure != CALLTAP_FAILURE_UNKNOWN &&
                     (hints->failure != CALLTAP_FAILURE_BELOW || hints->failure_value == 0);
    return failure;
}

static void find_outcomes(const calltap_site *site, struct ct_site_query *query)
{
    const struct calltap_arg *result = calltap_site_result(site);

    if (calltap_site_kind(site) != CALLTAP_KIND_FUNCTION)
        return;
    for (unsigned i = 0;
         i <= calltap_site_arg_count(site) && query->factor_count < CT_MAX_BYTE_FACTORS; i++) {
        const struct calltap_arg *arg = calltap_site_arg(site, i) ?: result;

        if (ct_counts_bytes(arg) && arg->size <= sizeof(uint64_t))
            query->factors[query->factor_count++] = arg == result ? CALLTAP_RESULT : i;
    }
    if (result != NULL)
        query->failure = failure_of(result);
    if (query->io != NULL || (result != NULL && ct_defines_failure(&result->hints)))
        query->counted |= CT_COUNTED_ERRORS;
    if (query->io != NULL ? query->io->flags & (CT_IO_READS | CT_IO_WRITES)
                          : query->factor_count > 0)
        query->counted |= CT_COUNTED_BYTES;
}

static void compile_keys(const struct selecting *selecting, const char *list,
                         struct ct_site_query *query)
{
    struct ct_span rest = list != NULL ? ct_span_of(list) : (struct ct_span){0};
    bool has_any = query->io != NULL;

    query->part_count = query->first_key = ct_files_key_count(query->io);
    query->early = query->io != NULL && query->io->form == CT_IO_CLOSE;
    for (struct ct_span text;
         query->part_count < CT_MAX_KEY_PARTS && ct_expression_next(&rest, &text);
         query->part_count++) {
        const struct ct_expression *key = query->keys[query->part_count] =
            compile(selecting, text, CT_PURPOSE_KEY);

        has_any |= key != NULL;
        query->early |= is_early(key) << query->part_count;
    }
    if (!has_any)
        query->part_count = 0;
}

static void compile_totals(const struct selecting *selecting, const struct ct_query *asked,
                           struct ct_site_query *query)
{
    bool is_counter = calltap_site_kind(selecting->site) == CALLTAP_KIND_COUNTER;

    find_outcomes(selecting->site, query);
    compile_keys(selecting, asked->groups, query);
    if (is_counter || asked->sum != NULL)
        query->sum =
            compile(selecting, ct_span_of(is_counter ? "value" : asked->sum), CT_PURPOSE_NUMBER);
    query->early |= is_early(query->sum) ? CT_SUMMAND_BIT : 0;
    if (!ct_kind_has_duration(calltap_site_kind(selecting->site)))
        query->early = 0;
}

/* NULL if the usual callbacks will do. */
static const struct ct_site_query *make_query(struct ct_recorder *recorder,
                                              const struct selecting *selecting, unsigned work)
{
    const struct ct_query *asked = &recorder->recording.query;
    struct ct_site_query query = {.begin = selecting->selection->prologue,
                                  .end = selecting->selection->epilogue,
                                  .work = work,
                                  .io = ct_files_select(recorder->files, selecting->site)};
    bool is_recorded = query.io == NULL || query.io->form < CT_IO_NEW_RESULT;

    if (is_recorded && asked->where != NULL) {
        query.where = compile(selecting, ct_span_of(asked->where), CT_PURPOSE_CONDITION);
        query.is_late = query.where != NULL && query.where->traits & CT_TRAIT_LATE;
        is_recorded = query.where != NULL;
    }

    /* What it does to descriptors is followed all the same. */
    if (!is_recorded && query.io == NULL)
        return &left_out;
    if (!is_recorded)
        query.begin = query.end = NULL;
    else if (recorder->modes & CT_MODE_ACCUM)
        compile_totals(selecting, asked, &query);

    bool is_simple = !query.is_late && query.io == NULL && query.sum == NULL;

    query.is_plain = is_simple && query.part_count == 0;
    if (is_simple && query.part_count == 1)
        query.key = query.keys[0]->shortcut;
    if (query.is_plain && query.counted == 0 && query.where == NULL)
        return NULL;

    struct ct_site_query *kept = calltap_selection_alloc(selecting->selection, sizeof *kept);

    return kept != NULL ? memcpy(kept, &query, sizeof query) : NULL;
}

bool ct_query_select(struct ct_recorder *recorder, const calltap_site *site, unsigned work,
                     struct calltap_selection *selection)
{
    uint32_t id = calltap_site_id(site);
    const struct ct_site_query *query =
        recorder->queries != NULL && id < MOST_SITES ? recorder->queries[id] : NULL;

    query = query ?: make_query(recorder, &(struct selecting){site, selection}, work);
    if (query == NULL)
        return true;
    recorder->queries = recorder->queries ?: ct_pages_map(MOST_SITES * sizeof(void *));
    if (recorder->queries == NULL || id >= MOST_SITES) {
        /* A selector has no other way to make the enable fail. */
        calltap_selection_alloc(selection, SIZE_MAX);
        return false;
    }
    recorder->queries[id] = query;
    if (!ct_kind_has_duration(calltap_site_kind(site))) {
        selection->prologue = ct_query_hit;
        return query != &left_out;
    }
    selection->prologue = ct_query_choose_begin(query);
    selection->epilogue = ct_query_choose_end(query);
    return query != &left_out;
}

void ct_query_describe(const struct ct_query *query, struct ct_store *store)
{
    const char *texts[] = {query->where ?: "", query->groups ?: "", query->sum ?: ""};
    struct ct_records records = {store, CT_NO_BUFFER, NULL};
    size_t size = strlen(texts[0]) + strlen(texts[1]) + strlen(texts[2]);

    if (size == 0 && !query->has_files)
        return;

    struct ct_query_record *record =
        ct_records_reserve(&records, CT_RECORD_QUERY, 0, sizeof *record + size + 3);

    if (record == NULL)
        return;
    record->has_files = query->has_files;
    record->max_groups = query->max_groups;
    stpcpy(stpcpy(stpcpy(record->texts, texts[0]) + 1, texts[1]) + 1, texts[2]);
    ct_records_commit(&records, &record->header);
}

void ct_query_free(struct ct_recorder *recorder)
{
    ct_pages_unmap(recorder->queries, MOST_SITES * sizeof(void *));
    ct_files_destroy(recorder->files);
}
