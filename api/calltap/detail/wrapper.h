/*
 * What the output of "calltap wrap" builds on. That file defines calltap_library, and for each
 * function of the list a NAME_impl() that takes the real function first, and calltap_kind_NAME,
 * _notes_NAME, _file_NAME and _line_NAME.
 *
 * A call goes where it would have gone without the wrapper: to the first definition of that version
 * in the objects after this one, be it the library's or an interposer's. lookup.h searches those
 * that cannot be unloaded, which is safe however early the call comes. Any other library is left to
 * the loader, which can keep it in place. This is a header since "after" means after the one that
 * asks.
 */
#ifndef CALLTAP_DETAIL_WRAPPER_H
#define CALLTAP_DETAIL_WRAPPER_H

#include <calltap/api.h>
#include <calltap/detail/layer.h>
#include <calltap/detail/lookup.h>
#include <calltap/detail/reals.h>

#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* What NAME_impl() gets as the real function, if a twin of it takes one more parameter. */
struct calltap_twin_ {
    void *address;
    int extra_at; /* where that parameter stands, or -1 */
    size_t extra;
};

struct calltap_range_ {
    uintptr_t start;
    uintptr_t end;
};

struct calltap_library_ {
    const char *soname;
    bool traces_nested;
    bool can_step_aside; /* for a sanitizer's allocator */
    bool steps_aside;
    struct calltap_real_ *reals;
    size_t real_count;
    struct calltap_range_ code;
    struct calltap_range_ own_code;
};

static struct calltap_library_ calltap_library;

CALLTAP_MARK_LAYER_();

static void calltap_find_range_(void *address, struct calltap_range_ *range)
{
    struct dl_find_object object;

    if (__atomic_load_n(&range->end, __ATOMIC_ACQUIRE) == 0 &&
        _dl_find_object(address, &object) == 0) {
        __atomic_store_n(&range->start, (uintptr_t)object.dlfo_map_start, __ATOMIC_RELAXED);
        __atomic_store_n(&range->end, (uintptr_t)object.dlfo_map_end, __ATOMIC_RELEASE);
    }
}

static const char *calltap_name_of_(const struct link_map *map)
{
    const char *name = *map->l_name != '\0' ? map->l_name : "the program";

    for (const char *letter = name; *letter != '\0'; letter++) {
        if (*letter == '/')
            name = letter + 1;
    }
    return name;
}

/*
 * The C library, up to which no object is ever unloaded. NULL if it comes before this wrapper,
 * which then was not preloaded.
 */
static const struct link_map *calltap_libc_behind_(void)
{
    const struct link_map *own = calltap_map_of_(&calltap_library);
    const struct link_map *map = own;
    bool is_behind = false;

    while (map != NULL && map->l_prev != NULL)
        map = map->l_prev;
    for (; map != NULL; map = map->l_next) {
        if (calltap_is_same_text_(calltap_name_of_(map), "libc.so.6"))
            return is_behind ? map : NULL;
        is_behind |= map == own;
    }
    return NULL;
}

/*
 * A sanitizer tells leaks from the loader's own blocks, and applies suppressions, by the callers of
 * its malloc(). No frame of a wrapper may stand between.
 */
static void calltap_look_for_sanitizer_(const struct calltap_object_ *object)
{
    if (calltap_library.can_step_aside &&
        calltap_find_symbol_(object, "__sanitizer_get_allocated_size", NULL) != NULL)
        __atomic_store_n(&calltap_library.steps_aside, true, __ATOMIC_RELAXED);
}

/* Fill in those of @reals that @object is the first to define. */
static void calltap_bind_to_(const struct calltap_object_ *object, struct calltap_real_ *reals,
                             size_t count)
{
    for (struct calltap_real_ *real = reals; real < reals + count; real++) {
        if (__atomic_load_n(&real->address, __ATOMIC_RELAXED) != NULL)
            continue;

        void *address = calltap_find_function_(object, real->name, real->version);

        if (address == NULL)
            continue;
        calltap_look_for_sanitizer_(object);
        __atomic_store_n(&real->address, address, __ATOMIC_RELEASE);
    }
}

/* In the objects after this one, as far as @last. */
static void calltap_bind_(struct calltap_real_ *reals, size_t count, const struct link_map *last)
{
    const struct link_map *map = calltap_map_of_(&calltap_library);

    while (last != NULL && map != last && map->l_next != NULL) {
        map = map->l_next;

        struct calltap_object_ object = calltap_object_of_(map);

        calltap_bind_to_(&object, reals, count);
    }
}

/* The handle is never closed, so the library stays where it is. */
static void *calltap_open_library_(int flags, struct link_map **map)
{
    void *library = dlopen(calltap_library.soname, RTLD_LAZY | flags);

    if (library == NULL || dlinfo(library, RTLD_DI_LINKMAP, map) != 0)
        return NULL;
    calltap_find_range_((*map)->l_ld, &calltap_library.code);
    return library;
}

/*
 * RTLD_NEXT misses a library that came in with RTLD_LOCAL, and dlvsym() misses an interposer that
 * has no versions. So the one finds interposers, and the other the version within the library.
 */
static void *calltap_ask_loader_(const struct calltap_real_ *real)
{
    struct calltap_dlerror_ saved = calltap_save_dlerror_();
    struct link_map *map = NULL;
    void *next = dlsym(RTLD_NEXT, real->name);
    void *library = calltap_open_library_(next != NULL ? RTLD_NOLOAD : 0, &map);
    void *address = NULL;

    if (next != NULL && real->version != NULL && calltap_map_of_(next) != NULL) {
        struct calltap_object_ object = calltap_object_of_(calltap_map_of_(next));

        address = calltap_find_function_(&object, real->name, real->version);
    }
    if (address == NULL && library != NULL && real->version != NULL)
        address = dlvsym(library, real->name, real->version);
    if (address == NULL)
        address = next;
    if (address == NULL && library != NULL)
        address = dlsym(library, real->name);
    calltap_restore_dlerror_(saved);
    return address;
}

static __attribute__((noinline, cold)) void *calltap_resolve_(struct calltap_real_ *real)
{
    int saved_errno = errno;

    calltap_bind_(real, 1, calltap_libc_behind_());

    void *address = __atomic_load_n(&real->address, __ATOMIC_ACQUIRE) ?: calltap_ask_loader_(real);

    if (address == NULL) {
        /* As the loader would have ended the program. */
        calltap_warn("the program calls %s, which %s does not have", real->name,
                     calltap_library.soname);
        _Exit(127);
    }
    __atomic_store_n(&real->address, address, __ATOMIC_RELEASE);
    errno = saved_errno;
    return address;
}

CALLTAP_INLINE_ void *calltap_real_of_(struct calltap_real_ *real)
{
    void *address = __atomic_load_n(&real->address, __ATOMIC_ACQUIRE);

    return __builtin_expect(address != NULL, 1) ? address : calltap_resolve_(real);
}

CALLTAP_INLINE_ bool calltap_is_in_(const struct calltap_range_ *range, void *address)
{
    return (uintptr_t)address < __atomic_load_n(&range->end, __ATOMIC_ACQUIRE) &&
           (uintptr_t)address >= __atomic_load_n(&range->start, __ATOMIC_RELAXED);
}

/*
 * When the library's function ends in a jump to another, the wrapper is that one's caller. So a
 * wrapper makes no tail call itself, or the program would be.
 */
CALLTAP_INLINE_ bool calltap_is_wanted_(void *caller)
{
    return calltap_library.traces_nested || !(calltap_is_in_(&calltap_library.code, caller) ||
                                              calltap_is_in_(&calltap_library.own_code, caller));
}

#define CALLTAP_WANTS_(gate) \
    (CALLTAP_IS_OPEN_(gate) && calltap_is_wanted_(__builtin_return_address(0)))
#define CALLTAP_NO_TAIL_CALL_() __asm__ volatile("")

#define CALLTAP_STEPS_ASIDE_() \
    __builtin_expect(__atomic_load_n(&calltap_library.steps_aside, __ATOMIC_RELAXED), 0)

enum {
    CALLTAP_NOTICE_SIZE_ = 256,
};

/* "record --heap" probes those functions of an allocator that a wrapper cannot see. */
static bool calltap_is_probed_(const char *term)
{
    return __builtin_strstr(secure_getenv("CALLTAP_PROBE") ?: "", term) != NULL;
}

static void calltap_explain_shadow_(const struct calltap_object_ *object)
{
    const char *first = NULL;
    bool has_more = false;
    char text[CALLTAP_NOTICE_SIZE_];

    for (size_t i = 0; i < calltap_library.real_count; i++) {
        const struct calltap_real_ *real = &calltap_library.reals[i];

        if (calltap_find_symbol_(object, real->name, real->version) == NULL)
            continue;
        first = first ?: real->name;
        has_more |= !calltap_is_same_text_(first, real->name);
    }
    if (first == NULL || (calltap_library.can_step_aside && calltap_is_probed_(":malloc,")))
        return;
    __builtin_snprintf(
        text, sizeof text,
        "%.60s has its own %.60s()%s, so the wrapper %.40s sees only the calls that it "
        "passes on",
        calltap_name_of_(object->map), first, has_more ? " and more" : "",
        calltap_name_of_(calltap_map_of_(&calltap_library)));
    calltap_notice(text);
}

/* Say which of the objects before this one take its calls. Other layers pass them all on. */
static void calltap_explain_shadows_(const struct link_map *own)
{
    for (const struct link_map *map = own->l_prev; map != NULL; map = map->l_prev) {
        struct calltap_object_ object = calltap_object_of_(map);
        bool is_vdso = calltap_name_of_(map) == map->l_name;

        if (!is_vdso && !calltap_is_layer_(map))
            calltap_explain_shadow_(&object);
    }
}

/* Say what a wrapper of malloc() misses when another allocator serves it. */
static void calltap_explain_allocator_(void *allocate)
{
    const struct link_map *map = calltap_map_of_(allocate);
    char text[CALLTAP_NOTICE_SIZE_];

    if (map == NULL)
        return;

    struct calltap_object_ object = calltap_object_of_(map);

    if (CALLTAP_STEPS_ASIDE_())
        __builtin_snprintf(
            text, sizeof text,
            "the sanitizer %.60s must see who calls malloc(), so the wrapper %.40s steps "
            "aside and sees no calls",
            calltap_name_of_(map), calltap_name_of_(calltap_map_of_(&calltap_library)));
    else if (calltap_find_symbol_(&object, "_Znwm", NULL) != NULL &&
             !(calltap_is_probed_("lib*malloc*:operator") &&
               __builtin_strstr(calltap_name_of_(map), "malloc") != NULL))
        __builtin_snprintf(
            text, sizeof text,
            "%.60s serves malloc() and has its own operators new and delete, which are not "
            "seen",
            calltap_name_of_(map));
    else
        return;
    calltap_notice(text);
}

static bool calltap_is_attaching_(void)
{
    char name[sizeof CALLTAP_ATTACH_THREAD_ + 1] = "";

    return prctl(PR_GET_NAME, name) == 0 && calltap_is_same_text_(name, CALLTAP_ATTACH_THREAD_);
}

/* Now, if the library is there: a first call may come in a signal handler. Attaching does its own.
 */
__attribute__((constructor(CALLTAP_PRIORITY_))) static void calltap_resolve_all_(void)
{
    if (calltap_libc_behind_() == NULL && calltap_is_attaching_())
        return;

    int saved_errno = errno;
    const char *nested = secure_getenv("CALLTAP_NESTED");
    struct calltap_dlerror_ saved = calltap_save_dlerror_();
    struct link_map *library = NULL;

    calltap_library.traces_nested |= nested != NULL && *nested == '1';
    calltap_find_range_(&calltap_library, &calltap_library.own_code);
    if (calltap_open_library_(RTLD_NOLOAD, &library) != NULL)
        calltap_bind_(calltap_library.reals, calltap_library.real_count, library);
    calltap_restore_dlerror_(saved);
    if (calltap_libc_behind_() != NULL)
        calltap_explain_shadows_(calltap_map_of_(&calltap_library));
    for (size_t i = 0; i < calltap_library.real_count; i++) {
        if (calltap_is_same_text_(calltap_library.reals[i].name, "malloc"))
            calltap_explain_allocator_(calltap_library.reals[i].address);
    }
    errno = saved_errno;
}

/*
 * ThreadSanitizer would take the locks of tracers for the program's own synchronisation, and miss
 * its races. So it is told to look away, except during the real call.
 */
void calltap_tsan_sync_off_(const char *, int) __asm__("AnnotateIgnoreSyncBegin")
    __attribute__((weak));
void calltap_tsan_sync_on_(const char *, int) __asm__("AnnotateIgnoreSyncEnd")
    __attribute__((weak));
void calltap_tsan_memory_off_(const char *, int) __asm__("AnnotateIgnoreWritesBegin")
    __attribute__((weak));
void calltap_tsan_memory_on_(const char *, int) __asm__("AnnotateIgnoreWritesEnd")
    __attribute__((weak));

CALLTAP_INLINE_ void calltap_tsan_off_(void)
{
    if (__builtin_expect(calltap_tsan_sync_off_ != NULL, 0)) {
        calltap_tsan_sync_off_(__FILE__, __LINE__);
        calltap_tsan_memory_off_(__FILE__, __LINE__);
    }
}

CALLTAP_INLINE_ void calltap_tsan_on_(void)
{
    if (__builtin_expect(calltap_tsan_sync_off_ != NULL, 0)) {
        calltap_tsan_memory_on_(__FILE__, __LINE__);
        calltap_tsan_sync_on_(__FILE__, __LINE__);
    }
}

#define CALLTAP_WATCHED_RESULT_(call) \
    calltap_tsan_on_();               \
    CALLTAP_KEEP_RESULT_(call);       \
    calltap_tsan_off_()
#define CALLTAP_WATCHED_NOTHING_(call) \
    calltap_tsan_on_();                \
    CALLTAP_KEEP_NOTHING_(call);       \
    calltap_tsan_off_()

#define CALLTAP_AS_NEXT_DECLARATION_(context, param) , CALLTAP_DECLARATION_ param
#define CALLTAP_AS_NEXT_STORED_(context, param) , CALLTAP_AS_STORED_(~, param)

#define CALLTAP_WRAP_(type, impl, traced, gate, kind, tag, returned, KEEP, ...)                    \
    static calltap_abi_gate gate;                                                                  \
    static __attribute__((noinline)) __typeof__(type) traced(                                      \
        void *calltap_real CALLTAP_JOIN_(CALLTAP_AS_NEXT_DECLARATION_, ##__VA_ARGS__))             \
    {                                                                                              \
        CALLTAP_FILL_PARAMS_(tag, ##__VA_ARGS__);                                                  \
        calltap_tsan_off_();                                                                       \
        if ((int)kind == (int)CALLTAP_KIND_NORETURN) {                                             \
            calltap_abi_emit(&gate, (void *)&calltap_params);                                      \
            calltap_tsan_on_();                                                                    \
            return impl(calltap_real CALLTAP_JOIN_(CALLTAP_AS_NEXT_STORED_, ##__VA_ARGS__));       \
        }                                                                                          \
        CALLTAP_DISPATCH_(                                                                         \
            gate, KEEP, impl(calltap_real CALLTAP_JOIN_(CALLTAP_AS_NEXT_STORED_, ##__VA_ARGS__))); \
        calltap_tsan_on_();                                                                        \
        return returned;                                                                           \
    }
#define CALLTAP_WRAP_FN_(type, name, ...)                                        \
    CALLTAP_WRAP_(type, name##_impl, calltap_traced_##name, calltap_gate_##name, \
                  calltap_kind_##name, name##_params, calltap_params.result,     \
                  CALLTAP_WATCHED_RESULT_, ##__VA_ARGS__)
#define CALLTAP_WRAP_VOID_FN_(name, ...)                                         \
    CALLTAP_WRAP_(void, name##_impl, calltap_traced_##name, calltap_gate_##name, \
                  calltap_kind_##name, name##_params, , CALLTAP_WATCHED_NOTHING_, ##__VA_ARGS__)

#define CALLTAP_WRAPPED_SITE_FN_(type, name, ...)                                            \
    CALLTAP_API_SITE_(calltap_site_##name, calltap_entry_##name, #name, calltap_gate_##name, \
                      calltap_function_##name, calltap_kind_##name, calltap_notes_##name,    \
                      calltap_file_##name, calltap_line_##name, NULL, NULL)
#define CALLTAP_WRAPPED_SITE_VOID_FN_(name, ...)                                             \
    CALLTAP_API_SITE_(calltap_site_##name, calltap_entry_##name, #name, calltap_gate_##name, \
                      calltap_function_##name, calltap_kind_##name, calltap_notes_##name,    \
                      calltap_file_##name, calltap_line_##name, NULL, NULL)

/* CALLTAP_DEFINE_API without the exported functions, since a site may have several symbols. */
#define CALLTAP_DEFINE_WRAPPED_API(domain, LIST)                                         \
    LIST(CALLTAP_WRAP_FN_, CALLTAP_WRAP_VOID_FN_)                                        \
    CALLTAP_DEFINE_SITES_(#domain, calltap_api_##domain, LIST, CALLTAP_WRAPPED_SITE_FN_, \
                          CALLTAP_WRAPPED_SITE_VOID_FN_)

#endif
