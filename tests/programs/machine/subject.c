/* Builds the state that its first argument names, prints a line, and waits for its stdin to end. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE ((size_t)4096)
#define MIB ((size_t)1 << 20)

static void check(int holds, const char *what)
{
    if (!holds) {
        perror(what);
        exit(1);
    }
}

/* The pages around it keep it from merging with another mapping. */
static char *map(size_t size, int sharing)
{
    const int flags = MAP_ANONYMOUS | MAP_NORESERVE;
    char *room = mmap(NULL, size + 2 * PAGE, PROT_NONE, flags | MAP_PRIVATE, -1, 0);
    check(room != MAP_FAILED, "mmap");
    char *start =
        mmap(room + PAGE, size, PROT_READ | PROT_WRITE, flags | sharing | MAP_FIXED, -1, 0);
    madvise(start, size, MADV_NOHUGEPAGE);
    return start;
}

static char *fill(size_t size, int sharing)
{
    return memset(map(size, sharing), 1, size);
}

/* Each line of input costs 1,000 page faults. */
static void wait_for_the_end(void *address)
{
    /* The empty read faults its code in, so that nothing changes once the line is out. */
    char byte;
    check(read(STDIN_FILENO, &byte, 0) == 0, "read");
    printf("%lu\n", (unsigned long)address);
    fflush(stdout);
    while (read(STDIN_FILENO, &byte, 1) == 1)
        if (byte == '\n')
            fill(1000 * PAGE, MAP_PRIVATE);
    exit(0);
}

static void named(char **words)
{
    prctl(PR_SET_NAME, words[0]);
}

/* Of 48 pages, 0 to 3, 10 and 47 are written, and 20 is only read. */
static void scattered(char **words __attribute__((unused)))
{
    volatile char *start = map(48 * PAGE, MAP_PRIVATE);
    memset((char *)start, 1, 4 * PAGE);
    start[10 * PAGE] = start[47 * PAGE] = start[20 * PAGE];
    wait_for_the_end((char *)start);
}

static void sparse(char **words __attribute__((unused)))
{
    char *start = map(MIB * MIB, MAP_PRIVATE);
    start[MIB * MIB / 2] = 1;
    wait_for_the_end(start);
}

static void many(char **words __attribute__((unused)))
{
    char *start = map(50000 * PAGE, MAP_PRIVATE);
    for (size_t i = 0; i < 50000; i += 2)
        check(mprotect(start + i * PAGE, PAGE, PROT_READ) == 0, "mprotect");
    wait_for_the_end(start);
}

static void map_page_of(int fd)
{
    check(fd >= 0 && ftruncate(fd, PAGE) == 0, "file");
    check(mmap(NULL, PAGE, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0) != MAP_FAILED, "mmap");
}

static void files(char **paths)
{
    for (; *paths; paths++)
        map_page_of(open(*paths, O_RDWR | O_CREAT, 0644));
    map_page_of(memfd_create("a b", 0));
    int segment = shmget(IPC_PRIVATE, PAGE, 0600);
    check(shmat(segment, NULL, 0) != MAP_FAILED, "shmat");
    shmctl(segment, IPC_RMID, NULL);
}

static void *outlive(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    /* The join returns a moment before the kernel takes the main thread's memory away. */
    char byte;
    while (readlink("/proc/self/exe", &byte, 1) > 0)
        usleep(1000);
    prctl(PR_SET_NAME, "worker");
    wait_for_the_end(fill(32 * MIB, MAP_PRIVATE));
    return NULL;
}

static void lost_main(char **words __attribute__((unused)))
{
    pthread_t thread;
    pthread_create(&thread, NULL, outlive, (void *)pthread_self());
    pthread_exit(NULL);
}

/* Four processes in a line share 32 MiB, and the Nth child has 8 N MiB of its own. */
static void family(char **words __attribute__((unused)))
{
    static const char *const names[] = {"child", "grandchild", "grandchild"};
    fill(32 * MIB, MAP_PRIVATE);
    for (size_t i = 0; i < 3; i++) {
        if (fork() != 0)
            _exit(wait(NULL) < 0);
        prctl(PR_SET_NAME, names[i]);
        madvise(fill((i + 1) * 8 * MIB, MAP_PRIVATE), (i + 1) * 8 * MIB, MADV_DONTFORK);
    }
}

static void zombie(char **words __attribute__((unused)))
{
    siginfo_t ended;
    if (fork() == 0)
        _exit(0);
    waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT);
    wait_for_the_end((void *)(long)ended.si_pid);
}

static void *spin(void *unused)
{
    while (getpid())
        continue;
    return unused;
}

static void busy(char **words __attribute__((unused)))
{
    pthread_t thread;
    pthread_create(&thread, NULL, spin, NULL);
}

/* Children come and go all the time: the "big" have 16 MiB, and the "small" next to nothing. */
static void churn(char **words __attribute__((unused)))
{
    for (int is_big = 0; is_big < 2; is_big++) {
        if (fork() != 0)
            continue;
        while (fork() != 0)
            wait(NULL);
        prctl(PR_SET_NAME, is_big ? "big" : "small");
        fill(is_big ? 16 * MIB : PAGE, MAP_PRIVATE);
        _exit(0);
    }
}

static void without_ptrace(char **command)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0, "seccomp");
    check(execv(command[0], command) == 0, command[0]);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*build)(char **words);
    } states[] = {
        {"named", named},
        {"scattered", scattered},
        {"sparse", sparse},
        {"many", many},
        {"files", files},
        {"lost-main", lost_main},
        {"family", family},
        {"zombie", zombie},
        {"busy", busy},
        {"churn", churn},
        {"without-ptrace", without_ptrace},
    };
    for (size_t i = 0; count > 1 && i < sizeof states / sizeof *states; i++)
        if (strcmp(words[1], states[i].name) == 0)
            states[i].build(words + 2);
    wait_for_the_end(NULL);
}
