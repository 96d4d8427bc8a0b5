/* Long texts that many sites share. */
#ifndef CT_INTERN_H
#define CT_INTERN_H

/* The one copy of @text, which is never freed; NULL for lack of memory. Needs the registry lock. */
const char *ct_intern(const char *text);

#endif
