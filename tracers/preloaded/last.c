/*
 * libcalltap-last.so. It comes first in LD_PRELOAD, so its constructor is the last of any library:
 * by then wrappers, probes and libraries have registered their sites, and main() has not begun.
 */
#include "tracers/preloaded/hooks.h"

#include <calltap/detail/layer.h>
#include <calltap/detail/lookup.h>
#include <calltap/detail/preload.h>

#include <string.h>

CALLTAP_MARK_LAYER_();

static bool program_links_calltap(void)
{
    const char *strings = calltap_object_of_(_r_debug.r_map).strings;

    for (const Elf64_Dyn *entry = _r_debug.r_map->l_ld; strings != NULL && entry->d_tag != DT_NULL;
         entry++) {
        if (entry->d_tag == DT_NEEDED &&
            strstr(strings + entry->d_un.d_val, "libcalltap.so") != NULL)
            return true;
    }
    return false;
}

__attribute__((constructor)) static void tell(void)
{
    calltap_private_libraries_started(program_links_calltap(), calltap_private_discard_traces);
}
