/* Only this library's own run path leads to its sibling, and dlopen goes by who calls it. */
#include <dlfcn.h>

#include "case.h"

void enter(void)
{
    void *by_run_path = dlopen("sibling.so", RTLD_NOW);
    CHECK(by_run_path);
    CHECK(dlopen("$ORIGIN/plugins/sibling.so", RTLD_NOW) == by_run_path);
    ((void (*)(void))dlsym(by_run_path, "enter"))();
}
