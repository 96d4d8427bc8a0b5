/*
 * An index of /tmp/perf-PID.map, whose lines are "START SIZE NAME".
 *
 * It is read in the process, when a stack has generated code: only then is it known what an address
 * means, since a compiler uses its memory again, and the trace then has the names whatever becomes
 * of the file. Only the names that are on some stack go into the trace.
 *
 * The index keeps where each name is in the file, and not its text. A line is entered under each
 * page that its code touches, in a chain with the newest first. Entries are only ever added, and an
 * entry is whole before its chain's head points to it. So a search takes no lock, and a thread that
 * finds another one reading the file just goes on.
 */
#include "tracers/recorder/perf_map.h"

#include "base/short_lock.h"
#include "tracers/recorder/clock.h"
#include "tracers/recorder/system.h"
#include "tracers/unwind/unwind.h"

#include <calltap/base.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PREFIX "/tmp/perf-"
#define SUFFIX ".map"

enum {
    CHAIN_BITS = 16,
    PAGE_BITS = 12,
    MOST_ENTRIES = 1 << 21,
    LARGEST_CODE = 1 << 26,
    BUFFER_SIZE = 1 << 16,
    MOST_AT_ONCE = 1 << 22, /* bytes, so that no thread stands still for long */
    PAUSE_NS = 500000,
    PAUSE_WITHOUT_FILE_NS = 10000000,
};

struct entry {
    uintptr_t start;
    uint64_t name_at;
    uint32_t size;
    uint32_t older; /* in its chain, or 0 */
};

struct index {
    _Atomic uint32_t chains[1 << CHAIN_BITS];
    char buffer[BUFFER_SIZE];
    struct entry entries[MOST_ENTRIES];
};

static struct {
    _Atomic(struct index *) index;
    _Atomic uint32_t last_outdated; /* this entry and those before it are of another file */
    _Atomic uint64_t next_ns;

    /* Under the lock, which is only ever tried. */
    struct ct_short_lock lock;
    uint32_t last;
    uint64_t inode;
    uint64_t offset;
    bool is_amid_line; /* one that is longer than the buffer */
} map;

struct path {
    char text[sizeof PREFIX "4294967295" SUFFIX];
};

static struct path own_path(void)
{
    struct path path;
    char digits[sizeof "4294967295"] = "";
    char *first = &digits[sizeof digits - 1];

    for (unsigned pid = getpid(); pid > 0; pid /= 10)
        *--first = (char)('0' + pid % 10);
    stpcpy(stpcpy(stpcpy(path.text, PREFIX), first), SUFFIX);
    return path;
}

static int open_file(void)
{
    return ct_open_unseen(own_path().text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
}

static _Atomic uint32_t *chain_of(struct index *index, uintptr_t page)
{
    return &index->chains[ct_hash_word(page) >> (64 - CHAIN_BITS)];
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

/* NULL unless there is one, with a blank after it. */
static const char *read_number(const char *at, uint64_t *number)
{
    static const char digits[] = "0123456789abcdef";
    const char *first = at = skip_blanks(at) + (strncasecmp(skip_blanks(at), "0x", 2) == 0 ? 2 : 0);

    *number = 0;
    for (const char *digit; *at > ' ' && (digit = strchr(digits, *at | ' ')) != NULL; at++)
        *number = *number << 4 | (digit - digits);
    return at > first && skip_blanks(at) > at ? skip_blanks(at) : NULL;
}

static void add_line(struct index *index, const char *line, uint64_t offset)
{
    uint64_t start;
    uint64_t size;
    const char *at = read_number(line, &start);

    at = at != NULL ? read_number(at, &size) : NULL;
    if (at == NULL || size == 0 || size > LARGEST_CODE || start + size < start)
        return;
    for (uintptr_t page = start >> PAGE_BITS; page <= (start + size - 1) >> PAGE_BITS; page++) {
        if (map.last == MOST_ENTRIES - 1) {
            calltap_notice(
                "the perf map has too many lines, so later code has no names or old ones");
            return;
        }
        index->entries[++map.last] =
            (struct entry){start, offset + (at - line), size, *chain_of(index, page)};
        atomic_store_explicit(chain_of(index, page), map.last, memory_order_release);
    }
}

/* A line counts once it has its end. Return false if there is no more. */
static bool read_more(struct index *index, int fd)
{
    ssize_t size = syscall(SYS_pread64, fd, index->buffer, BUFFER_SIZE - 1, map.offset);
    char *line = index->buffer;

    if (size <= 0)
        return false;
    index->buffer[size] = '\0';
    for (char *end; (end = memchr(line, '\n', index->buffer + size - line)) != NULL;
         line = end + 1) {
        *end = '\0';
        if (!map.is_amid_line)
            add_line(index, line, map.offset + (line - index->buffer));
        map.is_amid_line = false;
    }
    if (line == index->buffer && size == BUFFER_SIZE - 1) {
        if (!map.is_amid_line)
            add_line(index, line, map.offset);
        map.is_amid_line = true;
        line += size;
    }
    map.offset += line - index->buffer;
    return size == BUFFER_SIZE - 1;
}

static void start_afresh(uint64_t inode)
{
    map.last_outdated = map.last;
    map.inode = inode;
    map.offset = 0;
    map.is_amid_line = false;
}

/* Anybody can write into /tmp. Return whether there is a file. */
static bool update(void)
{
    struct stat file;

    if (syscall(SYS_newfstatat, AT_FDCWD, own_path().text, &file, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(file.st_mode) || (file.st_uid != 0 && file.st_uid != geteuid()))
        return false;
    if (map.index == NULL)
        map.index = ct_pages_map(sizeof *map.index);
    if (file.st_ino != map.inode || (uint64_t)file.st_size < map.offset)
        start_afresh(file.st_ino);
    ct_unwind_trust_frame_pointers();

    int fd = map.index != NULL && (uint64_t)file.st_size > map.offset ? open_file() : -1;

    if (fd < 0)
        return true;
    for (uint64_t end = map.offset + MOST_AT_ONCE; map.offset < end && read_more(map.index, fd);)
        ;
    ct_close_unseen(fd);
    return true;
}

void ct_perf_map_update(void)
{
    uint64_t now = ct_clock_read_ns(CLOCK_MONOTONIC);

    if (now < ct_load_relaxed(map.next_ns) || !ct_short_lock_try(&map.lock))
        return;
    ct_store_relaxed(map.next_ns, now + (update() ? PAUSE_NS : PAUSE_WITHOUT_FILE_NS));
    ct_short_unlock(&map.lock);
}

uint32_t ct_perf_map_find(uintptr_t pc)
{
    struct index *index = map.index;

    if (index == NULL)
        return 0;
    for (uint32_t line = *chain_of(index, pc >> PAGE_BITS); line > map.last_outdated;
         line = index->entries[line].older) {
        if (pc - index->entries[line].start < index->entries[line].size)
            return line;
    }
    return 0;
}

bool ct_perf_map_name(uint32_t line, char *name, size_t size)
{
    int fd = open_file();

    if (fd < 0)
        return false;

    ssize_t length = syscall(SYS_pread64, fd, name, size - 1, map.index->entries[line].name_at);

    ct_close_unseen(fd);
    name[length > 0 ? length : 0] = '\0';
    name[strcspn(name, "\r\n")] = '\0';
    return *name != '\0';
}

void ct_perf_map_after_fork(void)
{
    start_afresh(0);
    ct_short_unlock(&map.lock);
}
