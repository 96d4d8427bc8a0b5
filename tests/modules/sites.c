/* A module with one site, and no plug-in. It is built twice, with names of the same length. */
#define CALLTAP_DOMAIN "module"

#include <calltap/annotate.h>

void module_run(void (*body)(void));

void module_run(void (*body)(void))
{
    CALLTAP_SCOPE(SITE_NAME);
    if (body != NULL)
        body();
}
