/* The module's half of the handshake, for CALLTAP_OPTIONAL. It stands in for calltap_abi_*(). */
#ifndef CALLTAP_DETAIL_OPTIONAL_H
#define CALLTAP_DETAIL_OPTIONAL_H

#include <calltap/detail/handshake.h>
#include <calltap/detail/types.h>

/* The names have the version, so that one module may be linked from copies of several. */
CALLTAP_NOTED_VARIABLE_("calltap_optional_1_", "64", "module", "1");

CALLTAP_BEGIN_DECLS_
extern struct calltap_abi_optional calltap_optional_1_ CALLTAP_HIDDEN_;
extern const struct calltap_abi_site *const __start_calltap_sites_1[] CALLTAP_HIDDEN_
    __attribute__((weak));
extern const struct calltap_abi_site *const __stop_calltap_sites_1[] CALLTAP_HIDDEN_
    __attribute__((weak));
CALLTAP_END_DECLS_

#define CALLTAP_SECTION_NAME_ "calltap_sites_1"

/* After the constructors that add batches. */
#define CALLTAP_LOAD_PRIORITY_ 102

CALLTAP_INLINE_ void calltap_add_batch_(struct calltap_abi_batch *batch,
                                        const struct calltap_abi_site *const *first,
                                        const struct calltap_abi_site *const *end)
{
    batch->next = calltap_optional_1_.batches;
    batch->first = first;
    batch->end = end;
    calltap_optional_1_.batches = batch;
}

static __inline__ int calltap_take_library_(void *variable, uint32_t type, void *found)
{
    (void)type;
    /* (J) */
    *(void **)found = __atomic_load_n((void **)variable, __ATOMIC_SEQ_CST);
    return *(void **)found != NULL;
}

static __inline__ void calltap_load_module_(void)
{
    static struct calltap_abi_batch section;
    struct calltap_abi_optional *own = &calltap_optional_1_;
    void *library = NULL;
    struct calltap_note_search_ search = {CALLTAP_LIBRARY_OWNER_, sizeof CALLTAP_LIBRARY_OWNER_,
                                          calltap_take_library_, NULL};

    if (__atomic_load_n(&own->state, __ATOMIC_RELAXED) != NULL)
        return;
    calltap_add_batch_(&section, __start_calltap_sites_1, __stop_calltap_sites_1);
    search.data = &library;

    /*
     * (I) and (J) pair with (K) and (L) in the library: if both start at once, either it sees this
     * module waiting, or the module sees that it has started.
     */
    __atomic_store_n(&own->state, own, __ATOMIC_SEQ_CST);
    if (calltap_each_loaded_(calltap_search_notes_, &search))
        ((const struct calltap_abi_library *)library)->join(own, CALLTAP_HANDSHAKE_VERSION_);
}

static __inline__ void calltap_unload_module_(void)
{
    struct calltap_abi_optional *own = &calltap_optional_1_;
    const void *state = __atomic_exchange_n(&own->state, NULL, __ATOMIC_SEQ_CST);

    if (state != NULL && state != own)
        ((const struct calltap_abi_library *)state)->part(&own->module);
}

/* Gates are read with no order, so even behind an open one this can be NULL for a moment. */
CALLTAP_INLINE_ const struct calltap_abi_library *calltap_joined_library_(void)
{
    return __atomic_load_n(&calltap_optional_1_.library, __ATOMIC_ACQUIRE);
}

CALLTAP_INLINE_ bool calltap_optional_enter_(calltap_abi_gate *gate, struct calltap_handle *handle,
                                             void *params)
{
    const struct calltap_abi_library *library = calltap_joined_library_();

    handle->call = NULL;
    return library == NULL || library->enter(gate, handle, params);
}

CALLTAP_INLINE_ void calltap_optional_leave_(struct calltap_handle *handle)
{
    if (handle->call != NULL)
        calltap_joined_library_()->leave(handle);
}

CALLTAP_INLINE_ void calltap_optional_unwind_(struct calltap_handle *handle)
{
    if (handle->call != NULL)
        calltap_joined_library_()->unwind(handle);
}

CALLTAP_INLINE_ void calltap_optional_emit_(calltap_abi_gate *gate, union calltap_abi_value *values)
{
    const struct calltap_abi_library *library = calltap_joined_library_();

    if (library != NULL)
        library->emit(gate, values);
}

CALLTAP_INLINE_ uint64_t calltap_optional_ticks_(void)
{
    const struct calltap_abi_library *library = calltap_joined_library_();

    return library != NULL ? library->ticks() : 0;
}

CALLTAP_INLINE_ double calltap_optional_ticks_to_ns_(uint64_t ticks)
{
    const struct calltap_abi_library *library = calltap_joined_library_();

    return library != NULL ? library->ticks_to_ns(ticks) : 0;
}

#define CALLTAP_ABI_(function) calltap_optional_##function##_

#endif
