/*
 * page_holders PROCESSES SHARED_MIB PRIVATE_MIB: processes that share some memory since their fork,
 * and each have some of their own. It prints a line when all is resident, and ends with its input.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void hold(size_t mebibytes)
{
    size_t size = mebibytes << 20;
    if (!size)
        return;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        exit(1);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += (size_t)getpagesize())
        memory[at] = 1;
}

int main(int count, char **words)
{
    int ready[2], processes = count == 4 ? atoi(words[1]) : 0;
    if (processes < 1 || pipe(ready) != 0)
        return 2;
    hold((size_t)atoi(words[2]));
    int child = 0;
    for (int i = 1; !child && i < processes; i++)
        child = fork() == 0;
    hold((size_t)atoi(words[3]));
    close(ready[1]);
    char byte;
    if (!child && (read(ready[0], &byte, 1) != 0 || puts("ready") < 0 || fflush(stdout) != 0))
        return 1;
    return read(STDIN_FILENO, &byte, 1) < 0;
}
