/* Usage: emulate QEMU WORD... Keeps our own heap library out of the emulator, whose guest has one.
 */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    unsetenv("LD_PRELOAD");
    return argc < 2 || syscall(SYS_execve, argv[1], argv + 1, environ);
}
