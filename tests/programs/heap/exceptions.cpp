// Allocates before a throw, while it unwinds, in its handler and after it.
#include <stdexcept>

#include "case.h"

SITE(site_before, malloc(1))
SITE(site_unwinding, malloc(1))
SITE(site_caught, malloc(1))
SITE(site_after, malloc(1))

struct Guard {
    [[gnu::noipa]] ~Guard()
    {
        site_unwinding();
        NO_TAIL_CALL();
    }
};

FRAME void thrower()
{
    site_before();
    throw std::runtime_error("thrown");
}

FRAME void guarded()
{
    Guard guard;
    thrower();
}

int main()
{
    for (int i = 0; i < 100; i++) {
        try {
            guarded();
        } catch (const std::runtime_error &) {
            site_caught();
        }
        site_after();
    }
}
