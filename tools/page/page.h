/* A recording, or a comparison of two, as one web page that needs nothing else. */
#ifndef PAGE_PAGE_H
#define PAGE_PAGE_H

#include "tools/analysis/comparison.h"

#include <stdio.h>

struct page;

/* @summary is undivided, has paths of every measure, and must outlive the page. */
struct page *page_of_summary(struct summary *summary);

/* Each of the summary's traces goes to the first of these, and then each again to the second. */
void page_survey_trace(struct page *page, struct trace *trace);
void page_add_trace(struct page *page, struct trace *trace);

/* The summaries have paths of every measure. @warnings are texts that the page should show. */
struct page *page_of_comparison(const struct comparison *comparison, const GPtrArray *warnings);

/* Write and free @page. */
void page_write(struct page *page, FILE *stream);

#endif
