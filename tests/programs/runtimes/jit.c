/* A runtime in miniature. It prints its pid, and names its code as the first argument says. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
#define NO_TAIL_CALL() __asm__ volatile("")

/* Each calls its argument, and has the return address at the same offset. */
static const char small_frame[16] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";
static const char large_frame[16] = "\x48\x83\xec\x28\xff\xd7\x48\x83\xc4\x28\xc3";
/* Nothing shows its size, and it leaves the frame pointer as its caller had it. */
static const char hidden_frame[16] = "\x48\x83\xec\x08\xff\xd7\x90\x48\x83\xc4\x08\xc3";

static char *page, path[64];
static size_t size;
void *volatile kept;

FRAME static void leaf(void)
{
    kept = malloc(size);
    usleep(size);
    NO_TAIL_CALL();
}

FRAME static void enter(const char *code, size_t amount)
{
    size = amount;
    memcpy(page, code, sizeof small_frame);
    ((void (*)(void (*)(void)))page)(leaf);
    kept = __builtin_frame_address(0);
}

static void name(const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);
    dprintf(fd, "%lx 10 %s", (unsigned long)page, text);
    close(fd);
}

static void spoil_file(const char *how)
{
    if (strcmp(how, "old") == 0)
        utimensat(AT_FDCWD, path, (struct timespec[]){{1000, 0}, {1000, 0}}, 0);
    if (strcmp(how, "stranger") == 0 && chown(path, 12345, 12345) != 0)
        exit(1);
    if (strcmp(how, "huge") == 0 && truncate(path, 2L << 30) != 0)
        exit(1);
    if (strcmp(how, "fifo") == 0 && (unlink(path) != 0 || mkfifo(path, 0644) != 0))
        exit(1);
    if (strcmp(how, "link") == 0) {
        char target[80];
        snprintf(target, sizeof target, "%s.target", path);
        if (rename(path, target) != 0 || symlink(target, path) != 0)
            exit(1);
    }
}

int main(int count, char **words)
{
    page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    printf("%d\n", getpid());
    fflush(stdout);
    if (count == 3 && strcmp(words[1], "name") == 0) {
        name(words[2]);
        enter(small_frame, 50000);
    } else if (count == 2 && strcmp(words[1], "hidden") == 0) {
        enter(hidden_frame, 50000);
    } else if (count == 2 && strcmp(words[1], "reuse") == 0) {
        name("JS:*first /a.js:1:1\n");
        enter(small_frame, 200000);
        name("JS:*second /a.js:2:1\n");
        for (int i = 0; i < 30; i++)
            enter(large_frame, 10000);
    } else if (count == 2) {
        name("py::f:/a.py\n");
        spoil_file(words[1]);
        enter(small_frame, 50000);
    }
    return 0;
}
