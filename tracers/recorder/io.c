/*
 * For --io: which file or peer a call is about.
 *
 * Names come from the kernel, so they are right for a descriptor of any origin. To spare the usual
 * read or write that system call, each descriptor's name is kept until a call gives the number a
 * new meaning. That also keeps it the same after the file is renamed, or the peer has gone. Nothing
 * is kept unless all the calls that free a number are seen.
 *
 * The usual call needs only the name's hash. Threads write a text without a lock, so one that is
 * read counts only if it has that hash.
 */
#include "tracers/recorder/io.h"

#include "base/file_name.h"
#include "tracers/recorder/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    KEPT_DESCRIPTORS = 1 << 20,
    KEPT_NAME = 256, /* for a longer one the kernel is asked again */
    BLOCK_NAMES = 1024,
    BLOCK_SIZE = KEPT_NAME * BLOCK_NAMES,
};

struct ct_files {
    uint64_t unseen; /* a bit for each function that frees a number, and has no site yet */
    pid_t pid;
    _Atomic unsigned limit;                               /* above all that are kept */
    char *_Atomic blocks[KEPT_DESCRIPTORS / BLOCK_NAMES]; /* of names */
    _Atomic uint64_t hashes[KEPT_DESCRIPTORS];            /* 0 where it is not known */
};

static uint64_t bit_of(const struct ct_io_function *function)
{
    unsigned place = 0;

    for (const struct ct_io_function *earlier = ct_io_functions; earlier < function; earlier++)
        place += (earlier->flags & CT_IO_FREES) != 0;
    return function->flags & CT_IO_FREES ? UINT64_C(1) << place : 0;
}

struct ct_files *ct_files_create(void)
{
    struct ct_files *files = ct_pages_map(sizeof *files);

    for (const struct ct_io_function *function = ct_io_functions;
         files != NULL && function->name != NULL; function++)
        files->unseen |= bit_of(function);
    return files;
}

void ct_files_destroy(struct ct_files *files)
{
    for (size_t i = 0; files != NULL && i < KEPT_DESCRIPTORS / BLOCK_NAMES; i++)
        ct_pages_unmap(files->blocks[i], BLOCK_SIZE);
    ct_pages_unmap(files, sizeof *files);
}

const struct ct_io_function *ct_files_select(struct ct_files *files, const calltap_site *site)
{
    if (files == NULL || strcmp(calltap_site_domain(site), CT_IO_DOMAIN) != 0 ||
        calltap_site_result(site) == NULL)
        return NULL;
    for (const struct ct_io_function *function = ct_io_functions; function->name != NULL;
         function++) {
        if (strcmp(calltap_site_name(site), function->name) == 0) {
            __atomic_fetch_and(&files->unseen, ~bit_of(function), __ATOMIC_RELAXED);
            return function;
        }
    }
    return NULL;
}

static void forget_range(struct ct_files *files, uint32_t first, uint32_t last)
{
    for (uint64_t fd = first; fd <= last && fd < files->limit; fd++)
        ct_store_relaxed(files->hashes[fd], 0);
}

void ct_files_forget(struct ct_files *files)
{
    if (files == NULL)
        return;
    files->pid = getpid();
    forget_range(files, 0, UINT32_MAX);
}

static int64_t number_at(calltap_call *call, unsigned index)
{
    const void *value =
        index == CALLTAP_RESULT ? calltap_call_result(call) : calltap_call_arg(call, index);
    const calltap_site *site = calltap_call_site(call);

    if (value == NULL)
        return -1;
    if ((index == CALLTAP_RESULT ? calltap_site_result(site) : calltap_site_arg(site, index))
            ->size == sizeof(int))
        return *(const int *)value;
    return *(const int64_t *)value;
}

/* NULL for lack of memory. */
static char *name_of(struct ct_files *files, uint32_t fd)
{
    char *block = files->blocks[fd / BLOCK_NAMES];
    char *fresh = block == NULL ? ct_pages_map(BLOCK_SIZE) : NULL;

    if (fresh != NULL &&
        atomic_compare_exchange_strong(&files->blocks[fd / BLOCK_NAMES], &block, fresh))
        block = fresh;
    else
        ct_pages_unmap(fresh, BLOCK_SIZE);
    return block != NULL ? block + (size_t)(fd % BLOCK_NAMES) * KEPT_NAME : NULL;
}

/* A child of vfork() shares this memory, but has descriptors of its own. */
static void keep(struct ct_files *files, uint32_t fd, const char *text, uint64_t hash)
{
    unsigned limit = files->limit;

    if (fd >= KEPT_DESCRIPTORS || __atomic_load_n(&files->unseen, __ATOMIC_RELAXED) != 0 ||
        getpid() != files->pid)
        return;
    while (limit <= fd && !atomic_compare_exchange_weak(&files->limit, &limit, fd + 1))
        ;

    char *name = name_of(files, fd);

    if (name != NULL)
        memccpy(name, text, '\0', KEPT_NAME);
    ct_store_relaxed(files->hashes[fd], hash);
}

static bool recall(struct ct_files *files, int fd, uint64_t hash, struct ct_key *key, unsigned part)
{
    const char *name = name_of(files, fd);

    if (name == NULL || memccpy(key->texts[part], name, '\0', KEPT_NAME) == NULL)
        return false;
    ct_key_hash_text(key, part, strlen(key->texts[part]));
    return key->values[part] == hash;
}

static void ask_kernel(struct ct_files *files, int fd, enum ct_end end, struct ct_key *key,
                       unsigned part)
{
    ct_key_hash_text(key, part,
                     ct_descriptor_name(fd, end, key->texts[part], sizeof key->texts[part]));

    /* A number that is not open may be opened in a way that is not seen. */
    if (strncmp(key->texts[part], CT_NO_DESCRIPTOR, strlen(CT_NO_DESCRIPTOR)) != 0)
        keep(files, fd, key->texts[part], key->values[part]);
}

static void name_descriptor(struct ct_files *files, int fd, bool needs_text, struct ct_key *key,
                            unsigned part)
{
    uint64_t hash = (uint32_t)fd >= KEPT_DESCRIPTORS ? 0 : ct_load_relaxed(files->hashes[fd]);

    if (hash != 0 && !needs_text) {
        key->values[part] = hash;
        key->lacks_texts = true;
    } else if (hash == 0 || !recall(files, fd, hash, key, part)) {
        ask_kernel(files, fd, CT_END_UNKNOWN, key, part);
    }
}

static bool is_connecting(calltap_call *call)
{
    return number_at(call, CALLTAP_RESULT) == 0 || *calltap_call_errno(call) == EINPROGRESS;
}

void ct_files_name(struct ct_files *files, const struct ct_io_function *function,
                   calltap_call *call, bool needs_texts, struct ct_key *key)
{
    int fd = (int)number_at(call, function->form == CT_IO_COPY ? function->index : 0);
    enum ct_io_form form = function->form;
    char *text = key->texts[0];
    bool has_made_one =
        (form == CT_IO_OPEN || form == CT_IO_ACCEPT) && number_at(call, CALLTAP_RESULT) >= 0;

    if (has_made_one)
        ask_kernel(files, (int)number_at(call, CALLTAP_RESULT),
                   form == CT_IO_ACCEPT ? CT_END_SERVER : CT_END_UNKNOWN, key, 0);
    else if (form == CT_IO_OPEN || form == CT_IO_PATH)
        ct_key_hash_text(key, 0,
                         ct_path_name(function->index == 0 ? AT_FDCWD : fd,
                                      number_at(call, function->index), text, sizeof *key->texts));
    else if ((form == CT_IO_PEER || form == CT_IO_CONNECT) && number_at(call, function->index) != 0)
        ct_key_hash_text(key, 0,
                         ct_peer_name(fd, form == CT_IO_CONNECT ? CT_END_CLIENT : CT_END_UNKNOWN,
                                      number_at(call, function->index),
                                      (uint32_t)number_at(call, function->index + 1), text,
                                      sizeof *key->texts));
    else
        name_descriptor(files, fd, needs_texts, key, 0);
    if (form == CT_IO_CONNECT && is_connecting(call))
        keep(files, fd, text, key->values[0]);
    if (form == CT_IO_COPY)
        name_descriptor(files, (int)number_at(call, function->other), needs_texts, key, 1);
}

static void forget(struct ct_files *files, int64_t fd)
{
    forget_range(files, fd, fd);
}

void ct_files_follow(struct ct_files *files, const struct ct_io_function *function,
                     calltap_call *call)
{
    int pair[2] = {-1, -1};

    switch (function->form) {
    case CT_IO_CONNECT:
    case CT_IO_CLOSE:
        forget(files, number_at(call, 0));
        break;
    case CT_IO_ACCEPT:
    case CT_IO_OPEN:
    case CT_IO_NEW_RESULT:
        forget(files, number_at(call, CALLTAP_RESULT));
        break;
    case CT_IO_NEW_ARGUMENT:
        forget(files, number_at(call, function->index));
        break;
    case CT_IO_NEW_PAIR:
        ct_safe_read(pair, (void *)number_at(call, function->index), sizeof pair);
        forget(files, pair[0]);
        forget(files, pair[1]);
        break;
    case CT_IO_NEW_RANGE:
        forget_range(files, number_at(call, 0), number_at(call, 1));
        break;
    default:
        break;
    }
}

__attribute__((noinline)) uint64_t ct_files_bytes(const struct ct_io_function *function,
                                                  calltap_call *call)
{
    const struct mmsghdr *messages = (const struct mmsghdr *)number_at(call, 1);
    int64_t result = number_at(call, CALLTAP_RESULT);
    uint64_t bytes = 0;

    if (!(function->flags & CT_IO_MESSAGES))
        return result;
    for (int64_t i = 0; i < result; i++) {
        unsigned size = 0;

        ct_safe_read(&size, &messages[i].msg_len, sizeof size);
        bytes += size;
    }
    return bytes;
}
