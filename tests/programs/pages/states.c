/*
 * states CASE [ARGUMENT...] puts its memory into a known state, prints a line of facts about it,
 * and waits for the end of its input. Each region lies between gaps, so it is a mapping of its own.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096L
#define HUGE_PAGE (512 * PAGE)
#define GUARD_INSTALL 102
#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

/* One page that nothing else is in: a 100-byte symbol with an alias, and one for the rest. */
__asm__(".pushsection .lonely,\"aw\"\n.balign 4096\n"
        ".globl hundred, __hundred_alias\n"
        ".type hundred,@object\n.type __hundred_alias,@object\n.type remainder_of_page,@object\n"
        "hundred:\n__hundred_alias:\n.fill 100,1,1\n.size hundred,100\n.size __hundred_alias,100\n"
        "remainder_of_page:\n.fill 3996,1,1\n.size remainder_of_page,3996\n.popsection");
extern volatile char hundred[];

volatile char large_bss[64 * PAGE] __attribute__((aligned(PAGE)));

static void *wait_for_end(void *unused)
{
    char byte;
    _exit(read(STDIN_FILENO, &byte, 1) < 0 && !unused);
}

static char *region(long size, long alignment)
{
    char *around = mmap(NULL, size + 2 * alignment + PAGE, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(around != MAP_FAILED);
    char *start = around + alignment - (long)around % alignment;
    CHECK(mprotect(start, size, PROT_READ | PROT_WRITE) == 0);
    madvise(start, size, alignment == HUGE_PAGE ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    printf("%lx ", (long)start);
    return start;
}

static void read_pages(const volatile char *start, long size)
{
    for (long at = 0; at < size; at += PAGE)
        (void)start[at];
}

/* Forks `count` - 1 children, of which the last writes to the symbol's page if `writes`. */
static void make_family(int count, int writes)
{
    int ready[2];
    CHECK(pipe(ready) == 0);
    hundred[0] = 2;
    for (int i = 1; i < count; i++) {
        pid_t child = fork();
        if (child == 0) {
            if (writes && i == count - 1)
                hundred[0] = 3;
            close(ready[1]);
            wait_for_end(NULL);
        }
        printf("%d ", child);
    }
    char byte;
    close(ready[1]);
    CHECK(read(ready[0], &byte, 1) == 0);
}

static void family(char **words)
{
    memset(region(21 * PAGE, PAGE), 1, 21 * PAGE);
    large_bss[40 * PAGE] = 1;
    make_family(atoi(words[0]), words[1] != NULL);
}

/* Regions: written, only read, both, a huge page, a huge page only read, scattered, guarded. */
static void kinds(char **words)
{
    memset(region(10 * PAGE, PAGE), 1, 10 * PAGE);
    read_pages(region(2000 * PAGE, PAGE), 2000 * PAGE);
    char *both = region(10 * PAGE, PAGE);
    read_pages(both, 10 * PAGE);
    both[0] = both[2 * PAGE] = both[9 * PAGE] = 1;
    memset(region(HUGE_PAGE, HUGE_PAGE), 1, HUGE_PAGE);
    read_pages(region(HUGE_PAGE, HUGE_PAGE), HUGE_PAGE);
    char *scattered = region(3000 * PAGE, PAGE);
    for (int page = 0; page < 3000; page += 2)
        scattered[page * PAGE] = 1;
    char *guarded = region(10 * PAGE, PAGE);
    memset(guarded, 1, 10 * PAGE);
    if (madvise(guarded + PAGE, 2 * PAGE, GUARD_INSTALL) != 0)
        madvise(guarded + PAGE, 2 * PAGE, MADV_DONTNEED);
    large_bss[40 * PAGE] = large_bss[20 * PAGE];
    if (words[0])
        make_family(2, 0);
}

static void terabyte(char **words)
{
    (void)words;
    region(1L << 40, PAGE)[(1L << 39) + 12345 * PAGE] = 1;
}

/* Without a reservation, the mapping can be made on a machine that has no such pages. */
static void hugetlb(char **words)
{
    (void)words;
    CHECK(mmap(NULL, HUGE_PAGE, PROT_READ,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_NORESERVE, -1, 0) != MAP_FAILED);
}

static void map_file(int fd, int flags)
{
    long size = lseek(fd, 0, SEEK_END);
    char *start = mmap(NULL, size, PROT_READ, flags, fd, 0);
    CHECK(start != MAP_FAILED);
    read_pages(start, size);
    close(fd);
}

/* Each word is data:PATH, or the path of a library whose `touch` is called. */
static void files(char **words)
{
    for (; *words; words++) {
        if (strncmp(*words, "data:", 5) == 0) {
            map_file(open(*words + 5, O_RDONLY), MAP_PRIVATE);
            continue;
        }
        void *library = dlmopen(LM_ID_NEWLM, *words, RTLD_NOW);
        CHECK(library != NULL);
        ((void (*)(void))dlsym(library, "touch"))();
    }
}

static void names(char **words)
{
    CHECK(prctl(PR_SET_NAME, "a) S 1\n(") == 0);
    int fd = memfd_create("my buffer", 0);
    CHECK(ftruncate(fd, 3 * PAGE) == 0);
    map_file(fd, MAP_SHARED);
    int id = shmget(IPC_PRIVATE, 5 * PAGE, 0600);
    char *segment = shmat(id, NULL, 0);
    CHECK(shmctl(id, IPC_RMID, NULL) == 0);
    memset(segment, 1, 5 * PAGE);
    files(words);
}

static int run_twin(void *unused)
{
    return wait_for_end(unused) != NULL;
}

static void twins(char **words)
{
    (void)words;
    char *stack = region(16 * PAGE, PAGE);
    printf("%d ", clone(run_twin, stack + 16 * PAGE, CLONE_VM | SIGCHLD, NULL));
}

static void *announce(void *main_thread)
{
    if (main_thread)
        pthread_join(*(pthread_t *)main_thread, NULL);
    puts("");
    fflush(stdout);
    return wait_for_end(NULL);
}

static void headless(char **words)
{
    (void)words;
    static pthread_t main_thread, worker;
    main_thread = pthread_self();
    hundred[0] = 2;
    CHECK(pthread_create(&worker, NULL, announce, &main_thread) == 0);
    pthread_exit(NULL);
}

/* Children that each hold 7 pages of a memfd named after their pid, and end at once. */
static void churn(char **words)
{
    (void)words;
    if (fork() != 0)
        return;
    for (;; wait(NULL)) {
        if (fork() != 0)
            continue;
        char name[32];
        snprintf(name, sizeof name, "of %d", getpid());
        int fd = memfd_create(name, 0);
        CHECK(ftruncate(fd, 7 * PAGE) == 0);
        map_file(fd, MAP_SHARED);
        _exit(usleep(getpid() % 16 * 500));
    }
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*make)(char **words);
    } cases[] = {{"family", family}, {"kinds", kinds}, {"terabyte", terabyte},
                 {"files", files},   {"names", names}, {"hugetlb", hugetlb},
                 {"twins", twins},   {"churn", churn}, {"headless", headless}};
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, words[1]) == 0) {
            cases[i].make(words + 2);
            announce(NULL);
        }
    }
    return 2;
}
