/* What the parts of the sampler share. */
#ifndef CT_SAMPLER_STATE_H
#define CT_SAMPLER_STATE_H

#include "tracers/sampler/counters.h"
#include "tracers/sampler/preload.h"
#include "tracers/sampler/sample_buffer.h"
#include "tracers/sampler/sampler.h"

#include <stdatomic.h>
#include <stddef.h>
#include <time.h>

enum {
    CT_MAX_TARGETS = 16384,
    CT_HANDLER_STACK_SIZE = 64 * 1024,
};

/* What one thread needs to take a sample. Only the pages that it touches take memory. */
struct ct_workspace {
    _Alignas(max_align_t) char stack[CT_HANDLER_STACK_SIZE];
    struct ct_path path;
};

/* A thread that is sampled. */
struct ct_target {
    /* Under the lock. */
    bool has_timer;
    timer_t timer;
    unsigned refusals; /* how often it has been found to block the signal */
    bool may_rejoin;   /* it blocked the signal that the sampler moved to */
    struct ct_origin origin;
    struct ct_counter counters[CT_SAMPLE_EVENTS];

    /* Its own handler's, while the sampler is enabled. */
    bool has_tried_event;
    struct ct_counter event; /* of its CPU time */
    uint64_t system_ns;      /* with an event: its time in the kernel, at the last tick */
    uint64_t cpu_ns;         /* its CPU clock, as far as samples have accounted for it; or 0 */
    uint64_t user_ns;        /* its time in user code, at the last tick */
    int64_t owed_ns;         /* to be added to its next sample */
    uint64_t rest_until;     /* in ticks: it takes no sample before */
    uint64_t last_work;
    bool has_buffer; /* or else what follows is that of an earlier thread */
    unsigned samples;
    struct ct_sample_buffer buffer;
    struct ct_workspace *workspace;
};

struct ct_sampler {
    struct ct_recorder *recorder;
    calltap_tracer *tracer;
    unsigned rate; /* or 0 */
    const uint64_t *event_periods;
    bool has_events;
    enum ct_sample_clock clock;
    uint64_t period_ns;
    uint64_t tick_ns; /* the kernel's */
    uint64_t enabled_cpu_ns;
    uint64_t enabled_page_faults;
    bool has_left;

    /* Apart from the targets, since a handler searches them for its own. 0 is a free place. */
    _Atomic pid_t tids[CT_MAX_TARGETS];
    atomic_uint place_count;
    unsigned target_count;
    unsigned reap_at;
    struct ct_target targets[CT_MAX_TARGETS];
};

static inline struct ct_sampling *ct_sampling_of(const struct ct_sampler *sampler)
{
    return &ct_store_header(sampler->recorder->store)->sampling;
}

/* Sets of signals as the kernel has them. 0 is no signal. */
static inline uint64_t ct_signal_bit(int number)
{
    return number == 0 ? 0 : UINT64_C(1) << (number - 1);
}

static inline uint64_t ct_signal_bits(const sigset_t *signals)
{
    return signals->__val[0];
}

/* Whether it is a blanket, and not a choice. */
static inline bool ct_signals_are_most(uint64_t signals)
{
    const int standard_signals = 31;

    return __builtin_popcountll(signals % ct_signal_bit(standard_signals + 1)) >
           standard_signals / 2;
}

/* access.c: reaching the enabled sampler */

/*
 * The enabled sampler or NULL, and a disable waits for the release. For a thread whose signals are
 * blocked. ct_sampler_release() suits the cleanup attribute.
 */
struct ct_sampler *ct_sampler_hold(void);
void ct_sampler_release(struct ct_sampler *const *held);

/* Guards the set of targets, and blocks all signals. Never taken during a hold. */
struct ct_sampler *ct_sampler_lock(void);
void ct_sampler_unlock(void);

/* Under the lock: change the enabled sampler, and wait until nobody holds the last. */
void ct_sampler_publish(struct ct_sampler *sampler);

/* In the child of fork(): forget other threads' holds. Return the enabled sampler. */
struct ct_sampler *ct_sampler_after_fork(void);

/* targets.c: under the lock, except for the first */

struct ct_target *ct_target_find(struct ct_sampler *sampler, pid_t tid);

/* Sample the calling thread. @is_new drops what is known of an earlier thread with its id. */
struct ct_target *ct_target_add_self(struct ct_sampler *sampler, bool is_new);

/* Drop the threads that have ended, and sample all that are not sampled yet. */
void ct_targets_update(struct ct_sampler *sampler);

void ct_targets_stop(struct ct_sampler *sampler);
void ct_targets_forget(struct ct_sampler *sampler);

/* sampler.c */

/* Sample the calling thread again, if it was left out when the sampler moved to another signal. */
void ct_sampler_rejoin(void);

/* clocks.c: what sends the signals */

uint64_t ct_kernel_tick_ns(void);
bool ct_timer_start(const struct ct_sampler *sampler, struct ct_target *target, pid_t tid);
/* For the calling thread. Return whether it has an event now and had none. */
bool ct_event_start(const struct ct_sampler *sampler, struct ct_target *target);
void ct_event_stop(struct ct_target *target);
void ct_clocks_stop(struct ct_target *target);

/* Whether a signal is from one of our timers; and whether from that or what may be an event. */
bool ct_signal_is_tick(const siginfo_t *signal);
bool ct_signal_is_sample(const siginfo_t *signal);

/* Whether the thread has run for long since its last tick, which the user is then told. */
bool ct_clocks_were_held_off(const struct ct_sampler *sampler, struct ct_target *target, pid_t tid);

/* The events of one kind since the last time. Only for the target's own thread. */
uint64_t ct_clocks_take_events(const struct ct_sampler *sampler, struct ct_target *target,
                               int event);

/* The time that a signal of the target's clocks stands for, which may be none. */
uint64_t ct_clocks_weigh(const struct ct_sampler *sampler, struct ct_target *target,
                         const siginfo_t *signal);

/* sample.c */

void ct_sample_take(const siginfo_t *signal, const ucontext_t *context);

/* Record the calling thread's stack as the place where a thread is created. */
struct ct_origin ct_sample_origin(struct ct_sampler *sampler, struct ct_target *target);

/* handler.c */

#define CT_NO_SIGNAL_LEFT "the program uses both SIGURG and SIGWINCH, and the sampler needs one"

/* The signal that samples come by or would come by, or 0. */
int ct_handler_signal(void);

/* The same while the handler is installed for samples, and else 0. */
int ct_handler_held_signal(void);

bool ct_handler_has_moved(void);

/* False in a child that shares or has copied our memory, but is not sampled. */
bool ct_handler_is_for(pid_t pid);

/* Under the lock. Return false if no signal is left. */
bool ct_handler_install(void);
void ct_handler_remove(void);

/* Other libraries' constructors run before ours, and may start threads that block the signal. */
void ct_handler_install_early(void);

/* Put it back, or move to another signal, if the program has replaced it. */
void ct_handler_check(void);

/* Leave @signals to the program for good. Sampling moves to another, or stops and says so. */
void ct_handler_give_up(uint64_t signals);

/* If the program ignores @number, make that so and return true; and undo it. */
bool ct_handler_step_aside(int number);
void ct_handler_step_back(int number);

/* Queue a signal that this thread has taken and should not have. */
void ct_signal_send_again(const siginfo_t *signal);

/* mask.c */

/* The system call, which no wrapper sees. Return the old mask. */
uint64_t ct_mask_change(int how, uint64_t signals);

/* Bring the calling thread's mask in line with the signal that the sampler holds now. */
void ct_mask_follow(void);
void ct_mask_follow_on_return(ucontext_t *context);

/* Around code that has blocked all signals and needs them to stay so, whatever it calls. */
void ct_mask_enter_own_section(void);
void ct_mask_leave_own_section(void);

bool ct_mask_is_hidden_elsewhere(int number);

/* In a handler. If the program believes @number blocked, make that so and return true. */
bool ct_mask_block_on_return(int number, ucontext_t *context);

void ct_mask_after_fork(void);

/* pending.c */

void ct_pending_after_fork(void);

/* switch_stack.c: all signals must be blocked, or a handler could reuse the alternate stack */

void ct_call_on_stack(void *data, void (*function)(void *), void *top);

/* watcher.c: a thread that finds new threads, for a process without the preloaded part */

int ct_watcher_acquire(void);
void ct_watcher_release(void);

/* If that was the last user. */
void ct_watcher_await_end(void);

#endif
