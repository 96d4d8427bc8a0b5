/* What the parts of the page's writer share. script/types.d.ts describes what they write. */
#ifndef PAGE_PARTS_H
#define PAGE_PARTS_H

#include "tools/page/page.h"
#include "tools/page/table.h"
#include "tools/render/json.h"

struct page {
    json_t *data;
    json_t *subject; /* in that: the recording or the comparison */
    GPtrArray *tables;
    GPtrArray *notes; /* not yet printable */
    struct table *functions;
    struct table *sites; /* or NULL */
    GHashTable *function_indexes;
    bool matches_by_name;  /* functions of two builds, whose files may have other names */
    struct tracks *tracks; /* or NULL */
};

/* @subject is "recording" or "comparison". */
struct page *page_new(const char *subject);

/* A new table, which the page owns. @object gets its index under @key. */
struct table *page_add_table(struct page *page, json_t *object, const char *key,
                             const char *columns);

/* The index of the function of @place. */
unsigned page_function(struct page *page, const struct place *place);
const struct place *place_of_site(const struct summary *summary, const struct site *site);

/* Return the index of a new row for @site, which has no calls that ended. */
unsigned page_add_idle_site(struct page *page, const struct summary *summary,
                            const struct site *site);

void page_note(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* What @summary lacks, or only estimates. Each note starts with @prefix. */
void page_note_summary(struct page *page, const struct summary *summary, const char *prefix);

/* A graph for each metric that can weigh call paths. @before is NULL unless two are compared. */
void page_add_graphs(struct page *page, const struct summary *before, const struct summary *after);

/* A size that at most @most of the @sizes reach; 0 if there are no more than that. */
double least_to_keep(const struct histogram *sizes, uint64_t most);

#endif
