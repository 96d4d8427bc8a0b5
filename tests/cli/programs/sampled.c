/* Programs whose samples and call paths are known. */
#include "burn.h"
#include "scenario.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <threads.h>
#include <ucontext.h>

BURNER(sixty)
BURNER(thirty)
BURNER(ten)

SCENARIO(split)
{
    for (int i = 0; i < 10; i++) {
        sixty(90);
        thirty(45);
        ten(15);
    }
}

/* As a service manager does, which kills for a system call that it does not expect. */
SCENARIO(without_perf)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
    execl("/proc/self/exe", "filtered", "split", NULL);
}

static KEPT void in_kernel(void)
{
    static char buffer[1 << 16];
    int fd = open("/dev/urandom", O_RDONLY);

    for (double end = ms_on(CLOCK_THREAD_CPUTIME_ID) + 400; ms_on(CLOCK_THREAD_CPUTIME_ID) < end;)
        REQUIRE(read(fd, buffer, sizeof buffer) > 0);
}

SCENARIO(system_time)
{
    in_kernel();
    sixty(400);
}

static KEPT void in_scopes(void)
{
    CALLTAP_SCOPE("outer");
    CALLTAP_CALL(sixty, 100);
}

SCENARIO(scopes)
{
    static struct calltap_handle off_stack;
    const calltap_site *site;

    REQUIRE(calltap_site_create(CALLTAP_KIND_SCOPE, "app", "by hand", &site) == 0);
    calltap_begin(site, &off_stack);
    in_scopes();
    calltap_end(&off_stack);
    thirty(100);
}

static inline __attribute__((always_inline)) void folded_in(void)
{
    spin(300000000);
}

SCENARIO(inlined)
{
    CALLTAP_SCOPE("around");
    folded_in();
}

static void slow_callback(calltap_call *call, void *user)
{
    (void)call;
    (void)user;
    sixty(200);
}

SCENARIO(overhead)
{
    calltap_tracer *tracer;

    REQUIRE(calltap_tracer_create("slow", NULL, &tracer) == 0);
    REQUIRE(calltap_tracer_subscribe(tracer, "slowed", slow_callback, NULL) == 0);
    REQUIRE(calltap_tracer_enable(tracer) == 0);
    CALLTAP_MARK("slowed");
    thirty(200);
}

static void *posix_worker(void *unused)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_setname_np(pthread_self(), "posix");
    sixty(200);
    return unused;
}

static int c_worker(void *unused)
{
    (void)unused;
    thirty(200);
    return 42;
}

static KEPT void start_workers(void)
{
    thrd_t thread;
    int result;

    pthread_join(spawn(posix_worker, NULL), NULL);
    REQUIRE(thrd_create(&thread, c_worker, NULL) == thrd_success);
    REQUIRE(thrd_join(thread, &result) == thrd_success && result == 42);
}

SCENARIO(threads)
{
    start_workers();
    STAY();
}

static void *work_briefly(void *unused)
{
    sixty(1);
    return unused;
}

SCENARIO(short_threads)
{
    for (long i = 0; i < number_argument(); i++)
        pthread_join(spawn(work_briefly, NULL), NULL);
}

static void *work_when_told(void *go)
{
    sem_wait(go);
    sixty(200);
    return NULL;
}

static void *work_at_once(void *unused)
{
    thirty(200);
    return unused;
}

SCENARIO(from_code)
{
    calltap_profiler *profiler;
    calltap_profiler *second;
    sem_t go;

    sem_init(&go, 0, 0);

    pthread_t earlier = spawn(work_when_told, &go);

    REQUIRE(calltap_profiler_start("output=trace,sample=1000", &profiler) == 0);
    REQUIRE(calltap_profiler_start("output=trace,sample=1000", &second) == -EBUSY);
    sem_post(&go);
    pthread_join(earlier, NULL);
    pthread_join(spawn(work_at_once, NULL), NULL);
    REQUIRE(calltap_profiler_pause(profiler) == 0);
    ten(100);
    REQUIRE(calltap_profiler_stop(profiler) == 0);
}

SCENARIO(forever)
{
    puts("ready");
    fflush(stdout);
    for (;;)
        sixty(10);
}

SCENARIO(killed)
{
    sixty((double)number_argument());
    raise(SIGKILL);
}

static KEPT void nap(void)
{
    struct timespec left = {0, 400000000};

    while (nanosleep(&left, &left) != 0)
        ;
}

SCENARIO(naps)
{
    nap();
    sixty(200);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static KEPT void recurse(long depth)
{
    if (depth == 0)
        sixty(100);
    else
        recurse(depth - 1);
    STAY();
}

SCENARIO(deep)
{
    recurse(number_argument());
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static KEPT void branch(unsigned long bits, int depth)
{
    if (depth == 0) {
        spin(2000);
    } else if (bits & 1) {
        branch(bits >> 1, depth - 1);
        __asm__ volatile("nop");
    } else {
        branch(bits >> 1, depth - 1);
        STAY();
    }
}

SCENARIO(many_stacks)
{
    for (unsigned long i = 0; ms_on(CLOCK_THREAD_CPUTIME_ID) < 400; i++)
        branch(i * 0x9e3779b97f4a7c15, 60);
}

static void on_signal(int number)
{
    (void)number;
    sixty(100);
    STAY();
}

/* Alignment makes gcc describe this frame with expressions. */
static KEPT void realigned(long size)
{
    _Alignas(64) volatile char aligned[64];
    volatile char sized[size];

    aligned[0] = sized[0] = 1;
    raise(SIGUSR1);
    aligned[1] = sized[0] + aligned[0];
}

SCENARIO(in_handler)
{
    signal(SIGUSR1, on_signal);
    realigned(number_argument() + 1);
    STAY();
}

#ifdef __x86_64__
/* Its call frame information puts the return address where nothing is mapped. */
void misdescribed(long rounds);
__asm__(".text; .type misdescribed, @function; misdescribed: .cfi_startproc\n"
        "movq $4096, %rax; .cfi_def_cfa %rax, 8\n"
        "1: decq %rdi; jnz 1b; ret; .cfi_endproc; .size misdescribed, . - misdescribed");

SCENARIO(bad_frames)
{
    static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    REQUIRE(code != MAP_FAILED);
    memcpy(code, count_down, sizeof count_down);
    ((void (*)(long))code)(300000000);
    misdescribed(300000000);
}
#endif

static KEPT void leaf(void)
{
    CALLTAP_SCOPE("leaf");
    spin(1000);
}

static KEPT void via_left(void)
{
    leaf();
    STAY();
}

static KEPT void via_right(void)
{
    CALLTAP_SCOPE("right");
    leaf();
    leaf();
}

SCENARIO(paths)
{
    for (long i = 0; i < number_argument(); i++) {
        via_left();
        via_right();
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void nest(long depth)
{
    CALLTAP_SCOPE("nest");
    if (depth > 1)
        nest(depth - 1);
}

SCENARIO(nested)
{
    nest(number_argument());
}

static KEPT void jump_out(jmp_buf *back)
{
    CALLTAP_SCOPE("left open");
    longjmp(*back, 1);
}

static KEPT void catch_jump(void)
{
    CALLTAP_SCOPE("catcher");
    jmp_buf back;

    if (setjmp(back) == 0)
        jump_out(&back);
}

SCENARIO(jumps)
{
    for (int i = 0; i < 2000; i++) {
        catch_jump();
        leaf();
    }
}
