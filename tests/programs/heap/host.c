/* Loads, enters and unloads each library in turn. Says whether they all had one address. */
#include <dlfcn.h>

#include "case.h"

int main(int argc, char **argv)
{
    setbuf(stdout, NULL);
    void (*previous)(void) = NULL;
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        CHECK(library);
        void (*enter)(void) = dlsym(library, "enter");
        if (previous)
            puts(enter == previous ? "same address" : "another address");
        enter();
        previous = enter;
        CHECK(dlclose(library) == 0);
    }
}
