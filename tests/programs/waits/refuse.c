/* refuse CALL COMMAND...: runs the command with a system call that fails, as in a container. */
#include <seccomp.h>

#include "../heap/case.h"

int main(int argc, char **argv)
{
    CHECK(argc > 2);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int call = seccomp_syscall_resolve_name(argv[1]);
    CHECK(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), call, 0) == 0);
    CHECK(seccomp_load(filter) == 0);
    CHECK(execvp(argv[2], argv + 2) == 0);
}
