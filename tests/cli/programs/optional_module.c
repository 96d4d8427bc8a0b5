/* A library in C89 with optional sites, from a copy of the standalone header. */
#define CALLTAP_DOMAIN "module"

/* A bool of its own, as such projects have. */
typedef int bool;

#include "standalone.h"

#define MODULE_API(FN, VOID_FN) FN(bool, work, (int, amount)) VOID_FN(rest)

CALLTAP_DECLARE_API(module, MODULE_API)

CALLTAP_LOCATE(work);
static bool work_impl(int amount)
{
    CALLTAP_SCOPE("inside");
    CALLTAP_COUNTER("amount", amount);
    CALLTAP_LOG_AT(calltap_ticks(), "%d has ticks: %d", amount, calltap_ticks() != 0);
    return amount;
}

static void rest_impl(void)
{
    CALLTAP_MARK("rest");
}

CALLTAP_DEFINE_API(module, MODULE_API)
