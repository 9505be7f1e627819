// Allocates through operator new under proclens, and once asks for too much.
#include <new>

#include "case.h"

SITE(site_new, new char[100])
SITE(site_deleted, new long[100])
SITE(site_aligned, operator new(256, std::align_val_t(256)))

int main()
{
    meet_test();
    site_new();
    delete[] static_cast<long *>(site_deleted());
    site_aligned();
    bool is_caught = false;
    try {
        KEEP(operator new(size_t(1) << 62));
    } catch (const std::bad_alloc &) {
        is_caught = true;
    }
    CHECK(is_caught);
    meet_test();
}
