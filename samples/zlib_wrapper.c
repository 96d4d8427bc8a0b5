/*
 * An interposer that makes a few zlib functions traceable in an unmodified program. Preloaded, its
 * deflate() comes before zlib's, and forwards to it.
 *
 *     cc -shared -fPIC -D_GNU_SOURCE zlib_wrapper.c -o zlib.so $(pkg-config --cflags --libs
 * calltap) calltap record -w ./zlib.so -- pigz -k big.tar
 */
#include <calltap/api.h>

#include <dlfcn.h>
#include <zlib.h>

#define ZLIB_API(FN, VOID_FN)                                                                     \
    FN(int, deflateInit2_, (z_streamp, strm), (int, level), (int, method), (int, windowBits),     \
       (int, memLevel), (int, strategy), (const char *, version), (int, stream_size))             \
    FN(int, deflateSetDictionary, (z_streamp, strm), (const Bytef *, dictionary), (uInt, length)) \
    FN(int, deflate, (z_streamp, strm), (int, flush))                                             \
    FN(int, deflateReset, (z_streamp, strm))                                                      \
    FN(int, deflateEnd, (z_streamp, strm))                                                        \
    FN(int, inflate, (z_streamp, strm), (int, flush))                                             \
    FN(uLong, crc32, (uLong, crc), (const Bytef *, buf), (uInt, len))                             \
    FN(uLong, crc32_z, (uLong, crc), (const Bytef *, buf), (z_size_t, len))

static void *find_real(void **cache, const char *name)
{
    void *real = __atomic_load_n(cache, __ATOMIC_ACQUIRE);

    if (real == NULL) {
        int saved_errno = errno;

        /* By its soname: RTLD_NEXT misses a zlib that a module brought in with RTLD_LOCAL. */
        real = dlsym(RTLD_NEXT, name) ?: dlsym(dlopen("libz.so.1", RTLD_LAZY), name);
        __atomic_store_n(cache, real, __ATOMIC_RELEASE);
        errno = saved_errno;
    }
    return real;
}

#define FORWARD(name, ...) \
    static void *cache;    \
    return ((__typeof__(name) *)find_real(&cache, #name))(__VA_ARGS__)

static int deflateInit2__impl(z_streamp strm, int level, int method, int windowBits, int memLevel,
                              int strategy, const char *version, int stream_size)
{
    FORWARD(deflateInit2_, strm, level, method, windowBits, memLevel, strategy, version,
            stream_size);
}

static int deflateSetDictionary_impl(z_streamp strm, const Bytef *dictionary, uInt length)
{
    FORWARD(deflateSetDictionary, strm, dictionary, length);
}

static int deflate_impl(z_streamp strm, int flush)
{
    FORWARD(deflate, strm, flush);
}

static int deflateReset_impl(z_streamp strm)
{
    FORWARD(deflateReset, strm);
}

static int deflateEnd_impl(z_streamp strm)
{
    FORWARD(deflateEnd, strm);
}

static int inflate_impl(z_streamp strm, int flush)
{
    FORWARD(inflate, strm, flush);
}

static uLong crc32_impl(uLong crc, const Bytef *buf, uInt len)
{
    FORWARD(crc32, crc, buf, len);
}

static uLong crc32_z_impl(uLong crc, const Bytef *buf, z_size_t len)
{
    FORWARD(crc32_z, crc, buf, len);
}

CALLTAP_DECLARE_API(zlib, ZLIB_API)
CALLTAP_DEFINE_API(zlib, ZLIB_API)
