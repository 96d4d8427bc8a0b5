/*
 * calltap for C++11 and later: all of <calltap/calltap.h>, a scope object, tracers that own their
 * callbacks, and a CALLTAP_FUNCTION() that names the class.
 *
 * As in C, functions return 0 or a negative errno, so this also works with -fno-exceptions.
 */
#ifndef CALLTAP_CALLTAP_HPP
#define CALLTAP_CALLTAP_HPP

#include <calltap/calltap.h>

#include <cerrno>
#include <cstddef>
#include <exception>
#include <new>
#include <string>
#include <type_traits>
#include <utility>

/** Named with its classes and namespaces, as "geo::Box::area", and no template arguments. */
#undef CALLTAP_FUNCTION
#define CALLTAP_FUNCTION() CALLTAP_METHOD_SCOPE_(__COUNTER__)

namespace calltap
{

#ifdef CALLTAP_DISABLE
/* Other files of the program may have the real ones. */
inline namespace disabled
{
#endif

/**
 * A call that lasts as long as this object: CALLTAP_SCOPE for a name that is known only at run
 * time, or for a call that outlives a block. It cannot move, since its address identifies the call.
 */
class scope
{
  public:
    /** Of a scope from calltap_site_create(). Context: anywhere. */
    explicit scope(const calltap_site *site) noexcept : handle()
    {
        calltap_begin(site, &handle);
    }

    /** Of the site @domain:@name, which is looked up, or made and kept. Not in a signal handler. */
    scope(const char *domain, const char *name) noexcept : handle()
    {
        const calltap_site *site;

        if (calltap_site_create(CALLTAP_KIND_SCOPE, domain, name, &site) == 0)
            calltap_begin(site, &handle);
    }

    scope(const char *domain, const std::string &name) noexcept : scope(domain, name.c_str())
    {
    }

    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;

    ~scope()
    {
        end();
    }

    /** End the call early, on any thread. */
    void end() noexcept
    {
        calltap_end(&handle);
    }

  private:
    calltap_handle handle;
};

#ifdef CALLTAP_DISABLE
} // namespace disabled
#endif

namespace detail
{

template <class Callback> void invoke(Callback &callback, calltap_call *call)
{
#ifdef __cpp_exceptions
    try {
        callback(call);
    } catch (const std::exception &error) {
        calltap_warn("a callback at %s threw: %s", calltap_site_name(calltap_call_site(call)),
                     error.what());
    } catch (...) {
        /* What is no exception of C++ is the thread's cancellation, which must go on. */
        if (!std::current_exception())
            throw;
        calltap_warn("a callback at %s threw", calltap_site_name(calltap_call_site(call)));
    }
#else
    callback(call);
#endif
}

inline void invoke(std::nullptr_t, calltap_call *)
{
}

struct subscription {
    subscription *earlier = nullptr;
    bool has_filter = false;
    std::string filter;
    calltap_callback *prologue = nullptr;
    calltap_callback *epilogue = nullptr;

    virtual ~subscription() = default;
};

template <class Prologue, class Epilogue> struct callbacks final : subscription {
    Prologue before;
    Epilogue after;

    callbacks(Prologue &&first, Epilogue &&second)
        : before(std::move(first)), after(std::move(second))
    {
        if (!std::is_same<Prologue, std::nullptr_t>::value)
            prologue = [](calltap_call *call, void *) { detail::invoke(of(call).before, call); };
        if (!std::is_same<Epilogue, std::nullptr_t>::value)
            epilogue = [](calltap_call *call, void *) { detail::invoke(of(call).after, call); };
    }

    static callbacks &of(calltap_call *call)
    {
        return *static_cast<callbacks *>(static_cast<subscription *>(calltap_call_site_data(call)));
    }
};

/* A tracer's user data. It outlives the object if that is destroyed inside one of its own calls. */
struct subscriptions {
    subscription *latest = nullptr;

    static bool select(const calltap_site *site, calltap_selection *selection, void *user)
    {
        subscription *each = static_cast<subscriptions *>(user)->latest;

        while (each != nullptr &&
               calltap_filter_match(each->has_filter ? each->filter.c_str() : nullptr,
                                    calltap_site_domain(site), calltap_site_name(site)) <= 0)
            each = each->earlier;
        if (each != nullptr)
            *selection = {each->prologue, each->epilogue, each};
        return each != nullptr;
    }

    static void release(void *user)
    {
        subscriptions *list = static_cast<subscriptions *>(user);

        while (subscription *each = list->latest) {
            list->latest = each->earlier;
            delete each;
        }
        delete list;
    }
};

} // namespace detail

/**
 * A tracer that owns its callbacks. One object is for one thread at a time, but its callbacks run
 * on every thread that makes calls.
 *
 * The destructor disables it and waits for its open calls, so what the callbacks refer to may die
 * right after it. Inside one of its own calls it cannot wait: the callbacks then live on until
 * those calls have ended (see calltap_tracer_destroy_later()).
 */
class tracer
{
  public:
    /** Disabled, with no subscriptions. If it could not be made, its functions give -EINVAL. */
    explicit tracer(const char *name) noexcept : list(new (std::nothrow) detail::subscriptions)
    {
        if (list != nullptr && calltap_tracer_create(name, list, &handle) < 0) {
            delete list;
            handle = nullptr;
        }
    }

    tracer(tracer &&other) noexcept : handle(other.handle), list(other.list)
    {
        other.handle = nullptr;
    }

    tracer &operator=(tracer &&other) noexcept
    {
        tracer old(std::move(other));

        std::swap(handle, old.handle);
        std::swap(list, old.list);
        return *this;
    }

    ~tracer()
    {
        if (handle == nullptr || calltap_tracer_disable(handle) < 0)
            return;
        if (calltap_tracer_destroy(handle) == 0)
            detail::subscriptions::release(list);
        else
            calltap_tracer_destroy_later(handle, detail::subscriptions::release);
    }

    /**
     * As calltap_tracer_subscribe(). Each callback is nullptr, or anything that can be called with
     * a calltap_call *; it need not be copyable. An exception that leaves one is reported on
     * standard error, and does not reach the traced program.
     *
     * Return: 0, -EINVAL, -EBUSY or -ENOMEM.
     */
    template <class Prologue, class Epilogue = std::nullptr_t>
    int subscribe(const char *filter, Prologue prologue, Epilogue epilogue = nullptr)
    {
        if (handle == nullptr)
            return calltap_fail(-EINVAL, "the tracer could not be made, or was moved");

        int status = calltap_filter_match(filter, "", "");

        /* This also proves the tracer disabled, so that no selector is reading the list. */
        if (status >= 0)
            status = calltap_tracer_select(handle, detail::subscriptions::select);
        if (status < 0)
            return status;

        std::string text(filter != nullptr ? filter : "");
        detail::subscription *added = new (std::nothrow)
            detail::callbacks<Prologue, Epilogue>(std::move(prologue), std::move(epilogue));

        if (added == nullptr)
            return calltap_fail(-ENOMEM, "no memory for a subscription");
        added->has_filter = filter != nullptr;
        added->filter = std::move(text);
        added->earlier = list->latest;
        list->latest = added;
        return 0;
    }

    /** As calltap_tracer_enable() and calltap_tracer_disable(). */
    int enable() noexcept
    {
        return calltap_tracer_enable(handle);
    }
    int disable() noexcept
    {
        return calltap_tracer_disable(handle);
    }

    /** For the other functions of <calltap/tracer.h>. Its user data is this class's own. */
    calltap_tracer *get() const noexcept
    {
        return handle;
    }

  private:
    calltap_tracer *handle = nullptr;
    detail::subscriptions *list;
};

} // namespace calltap

#endif
