/*
 * Letting the read-only parts of a loaded module be written for a moment.
 *
 * A running program may have changed their protection itself, and counts on that. So what is put
 * back is what the kernel lists. Only without /proc is it what the module's file asks for.
 */
#include "probe/protection.h"

#include "base/descriptor.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum field {
    START,
    END,
    MODES,
    REST,
};

struct survey {
    const struct ct_module *module;
    unsigned parts;
    struct ct_opened *opened;
    unsigned wanted; /* more than the count if they do not fit */
    enum field field;
    struct ct_opened_range line;
};

static unsigned part_of(const Elf64_Phdr *segment)
{
    if (segment->p_type == PT_GNU_RELRO)
        return CT_PART_RELRO;
    if (segment->p_type != PT_LOAD || segment->p_flags & PF_W)
        return 0;
    return segment->p_flags & PF_X ? CT_PART_CODE : CT_PART_CONSTANTS;
}

/* The kernel adds 0 to the word, atomically, and tells if it cannot. */
static bool is_writable(uintptr_t address)
{
    return syscall(SYS_futex, address, FUTEX_WAKE_OP_PRIVATE, 0, 0, address,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

/* The loader protects RELRO only once it has relocated the module. */
static int usual_protection(const Elf64_Phdr *segment, uintptr_t start)
{
    if (segment->p_type == PT_GNU_RELRO)
        return PROT_READ | (is_writable(start) ? PROT_WRITE : 0);
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

/* Take what the parts have of @mapping. The loader leaves the last page of RELRO writable. */
static void take(struct survey *survey, struct ct_opened_range mapping)
{
    const struct ct_module *module = survey->module;
    uintptr_t page = getauxval(AT_PAGESZ);

    for (const Elf64_Phdr *segment = module->segments;
         segment < module->segments + module->segment_count; segment++) {
        uintptr_t start = module->bias + segment->p_vaddr;
        uintptr_t end =
            (start + segment->p_memsz + (segment->p_type == PT_GNU_RELRO ? 0 : page - 1)) / page *
            page;
        struct ct_opened_range range = {start / page * page > mapping.start ? start / page * page
                                                                            : mapping.start,
                                        end < mapping.end ? end : mapping.end, mapping.protection};

        if (!(part_of(segment) & survey->parts) || range.start >= range.end ||
            survey->wanted++ >= CT_MAX_OPENED_RANGES)
            continue;
        if (range.protection < 0)
            range.protection = usual_protection(segment, range.start);
        survey->opened->ranges[survey->opened->count++] = range;
    }
}

/* A line starts as in "7f00-7f80 r-xp ". */
static void parse(struct survey *survey, char character)
{
    uintptr_t *number = survey->field == START ? &survey->line.start : &survey->line.end;

    if (character == '\n') {
        if (survey->line.end > survey->module->start && survey->line.start < survey->module->end)
            take(survey, survey->line);
        survey->line = (struct ct_opened_range){0};
        survey->field = START;
    } else if (survey->field == REST) {
        return;
    } else if (character == (survey->field == START ? '-' : ' ')) {
        survey->field++;
    } else if (survey->field == MODES) {
        survey->line.protection |= character == 'r'   ? PROT_READ
                                   : character == 'w' ? PROT_WRITE
                                   : character == 'x' ? PROT_EXEC
                                                      : 0;
    } else {
        *number = *number << 4 | (character <= '9' ? character - '0' : character - 'a' + 10);
    }
}

static void read_mappings(struct survey *survey, const char *path)
{
    int fd = ct_open_unseen(path, O_RDONLY);
    char text[2048];

    for (long size; fd >= 0 && survey->line.start < survey->module->end &&
                    (size = syscall(SYS_read, fd, text, sizeof text)) > 0;) {
        for (long i = 0; i < size; i++)
            parse(survey, text[i]);
    }
    if (fd >= 0)
        ct_close_unseen(fd);
}

/* Without PROT_BTI: a patch may replace the paciasp that serves a function as its landing mark. */
static bool change(const struct ct_opened_range *range, int added)
{
    return mprotect((void *)range->start, range->end - range->start, range->protection | added) ==
           0;
}

bool ct_module_unprotect(const struct ct_module *module, unsigned parts, struct ct_opened *opened)
{
    struct survey survey = {.module = module, .parts = parts, .opened = opened};
    unsigned done = 0;

    opened->count = 0;
    read_mappings(&survey, "/proc/self/maps");

    /* That is empty once the main thread has ended. */
    if (survey.wanted == 0)
        read_mappings(&survey, "/proc/thread-self/maps");
    if (survey.wanted == 0)
        take(&survey, (struct ct_opened_range){0, UINTPTR_MAX, -1});
    while (done < opened->count && change(&opened->ranges[done], PROT_READ | PROT_WRITE))
        done++;
    if (done == survey.wanted)
        return true;
    opened->count = done;
    ct_module_protect(opened);
    opened->count = 0;
    return false;
}

void ct_module_protect(const struct ct_opened *opened)
{
    for (const struct ct_opened_range *range = opened->ranges;
         range < opened->ranges + opened->count; range++) {
        if (range->protection & PROT_EXEC)
            __builtin___clear_cache((char *)range->start, (char *)range->end);
        change(range, 0);
    }
}
