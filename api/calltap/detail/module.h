/* How a module's sites reach the registry when it loads, and leave it when it unloads. */
#ifndef CALLTAP_DETAIL_MODULE_H
#define CALLTAP_DETAIL_MODULE_H

#include <calltap/detail/types.h>

#define CALLTAP_IS_OPEN_(gate) \
    __builtin_expect(__atomic_load_n(&(gate), __ATOMIC_RELAXED) != NULL, 0)

/* Before the program's own constructors, and after its destructors. */
#define CALLTAP_PRIORITY_ 101

/* "retain" keeps the section from a linker's --gc-sections. */
#if __has_attribute(retain)
#define CALLTAP_IN_SECTION_ \
    __attribute__((section(CALLTAP_SECTION_NAME_), used, retain, aligned(8)))
#else
#define CALLTAP_IN_SECTION_ __attribute__((section(CALLTAP_SECTION_NAME_), used, aligned(8)))
#endif

#ifdef CALLTAP_OPTIONAL

#include <calltap/detail/optional.h>

#else

#define CALLTAP_ABI_(function) calltap_abi_##function
#define CALLTAP_SECTION_NAME_ "calltap_sites"
#define CALLTAP_LOAD_PRIORITY_ CALLTAP_PRIORITY_

CALLTAP_BEGIN_DECLS_
extern const struct calltap_abi_site *const __start_calltap_sites[] CALLTAP_HIDDEN_
    __attribute__((weak));
extern const struct calltap_abi_site *const __stop_calltap_sites[] CALLTAP_HIDDEN_
    __attribute__((weak));
extern struct calltap_abi_module calltap_module_ CALLTAP_HIDDEN_;
__attribute__((weak)) struct calltap_abi_module calltap_module_;
CALLTAP_END_DECLS_

CALLTAP_INLINE_ void calltap_load_module_(void)
{
    if (calltap_abi_register && !calltap_module_.section_registered) {
        calltap_module_.section_registered = true;
        calltap_abi_register(&calltap_module_, __start_calltap_sites, __stop_calltap_sites);
    }
}

CALLTAP_INLINE_ void calltap_unload_module_(void)
{
    if (calltap_abi_unregister)
        calltap_abi_unregister(&calltap_module_);
}

#endif

/* Each file that may have sites gets this pair; the first to run serves the whole module. */
#define CALLTAP_MODULE_HOOKS_(prefix)                                                     \
    __attribute__((constructor(CALLTAP_LOAD_PRIORITY_))) static void prefix##_load_(void) \
    {                                                                                     \
        calltap_load_module_();                                                           \
    }                                                                                     \
    __attribute__((destructor(CALLTAP_PRIORITY_))) static void prefix##_unload_(void)     \
    {                                                                                     \
        calltap_unload_module_();                                                         \
    }

#endif
