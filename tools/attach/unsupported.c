/* For processors on which calltap does not attach. */
#include "tools/attach/refusal.h"
#include "tools/attach/tracing.h"

#define REASON "calltap attaches only on x86-64"

bool tracing_is_supported(void)
{
    return false;
}

int tracing_inject(struct image *image, const GPtrArray *libraries, unsigned intents,
                   GError **error)
{
    (void)libraries;
    (void)intents;
    refuse(&image->process, error, REASON);
    return -1;
}

const char *tracing_patch(struct image *image, const struct calltap_private_patch *patches,
                          size_t count, int asker)
{
    (void)image;
    (void)patches;
    (void)count;
    (void)asker;
    return REASON;
}

bool tracing_will_be_allowed(void)
{
    return false;
}
