/* The two programs of the stand-in phone that toybox lacks: su, and a process that only waits. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int count, char **words)
{
    if (count > 2) {
        int user = atoi(words[1]);
        if (setgid(user) == 0 && setuid(user) == 0)
            execvp(words[2], words + 2);
        return 1;
    }
    /* Android's runtime keeps the end of a long name. */
    size_t length = strlen(words[0]);
    prctl(PR_SET_NAME, words[0] + (length > 15 ? length - 15 : 0));
    int package = open("/data/app/base.apk", O_RDONLY);
    mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_POPULATE, package, 0);
    puts("ready");
    fflush(stdout);
    pause();
}
