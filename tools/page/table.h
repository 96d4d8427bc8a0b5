/* A long list for the page's scripts, kept as the text of one JSON array for each column. */
#ifndef PAGE_TABLE_H
#define PAGE_TABLE_H

#include "tools/page/pack.h"

struct table;

/* @columns has their names, which are plain words, with spaces between. */
struct table *table_new(const char *columns);
void table_free(void *table);

/* Each fills the next cell, row by row. A number from 1,000 on is rounded to a whole one. */
void table_add(struct table *table, double number);
void table_add_text(struct table *table, const char *bytes);

/* Only whole rows count. */
unsigned table_rows(const struct table *table);

/* As an object with an array for each column. What is unknown is null. */
void table_write(const struct table *table, struct pack *pack);

#endif
