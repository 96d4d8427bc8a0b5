/* Noting in each open trace how the process ends, and which of its children were killed. */
#include "base/tls.h"
#include "tracers/preloaded/hooks.h"
#include "tracers/recorder/clock.h"
#include "tracers/recorder/open_traces.h"

#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <unistd.h>

/* glibc exports these, but declares them in no header. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
FILE *_IO_iter_begin(void);
FILE *_IO_iter_next(FILE *stream);

enum {
    STATUS_MASK = 0xff,
};

struct news {
    uint32_t what; /* the ending, or the child */
    uint32_t number;
};

/* NULL in a child of vfork(), which has its parent's traces; and for one that is finished. */
static struct ct_trace_header *own_header(const struct ct_recorder *recorder)
{
    struct ct_trace_header *header = ct_store_header(recorder->store);

    return header->pid == (uint32_t)getpid() && !recorder->is_finished ? header : NULL;
}

static bool note_ending(struct ct_recorder *recorder, void *data)
{
    const struct news *news = data;
    struct ct_trace_header *header = own_header(recorder);

    if (header == NULL)
        return false;
    ct_recorder_read_title(recorder, header);
    ct_recorder_stamp(recorder, header);
    header->exit_status = news->number;
    header->ending = news->what;
    return true;
}

static bool note_child(struct ct_recorder *recorder, void *data)
{
    const struct news *news = data;
    struct ct_trace_header *header = own_header(recorder);

    if (header != NULL)
        header->killed[__atomic_fetch_add(&header->killed_count, 1, __ATOMIC_RELAXED) %
                       CT_MAX_KILLED] = (struct ct_killed_child){news->what, news->number};
    return header != NULL;
}

static void tell(bool (*note)(struct ct_recorder *recorder, void *data), struct news news)
{
    if (ct_tls_word() == 0)
        return;

    int saved_errno = errno;

    ct_open_traces_visit(note, &news);
    errno = saved_errno;
}

void calltap_private_ending(enum ct_ending ending, int status)
{
    tell(note_ending, (struct news){ending, status & STATUS_MASK});
}

void calltap_private_child_killed(pid_t child, int signal)
{
    tell(note_child, (struct news){child, signal});
}

static bool discard(struct ct_recorder *recorder, void *unused)
{
    (void)unused;
    return unlink(ct_store_path(recorder->store)) == 0;
}

void calltap_private_discard_traces(void)
{
    if (ct_open_traces_visit(discard, NULL))
        rmdir(secure_getenv(CT_OWN_FOLDER_VARIABLE) ?: "");
}

static bool follows_files(struct ct_recorder *recorder, void *unused)
{
    (void)unused;
    return recorder->files != NULL;
}

/*
 * exit() is about to write what stdio still holds, but only after the profilers have stopped.
 * Unlike fflush(NULL), this waits for no stream that another thread is blocked on.
 */
static void flush_streams(void)
{
    _IO_list_lock();
    for (FILE *stream = _IO_iter_begin(); stream != NULL; stream = _IO_iter_next(stream)) {
        if (ftrylockfile(stream) != 0)
            continue;
        if (__fwriting(stream) && __fpending(stream) > 0)
            fflush_unlocked(stream);
        funlockfile(stream);
    }
    _IO_list_unlock();
}

static void note_exit(int status, void *unused)
{
    (void)unused;

    if (ct_open_traces_visit(follows_files, NULL))
        flush_streams();
    calltap_private_ending(CT_ENDING_EXIT, status);
}

/* The library's last destructor, so this handler runs before the one that stops the profilers. */
__attribute__((destructor(101))) static void ask_for_status(void)
{
    on_exit(note_exit, NULL);
}
