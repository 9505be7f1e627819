#include "view/kinds.h"

const struct kind_row kinds[KIND_COUNT] = {
    [KIND_NONE] = {"", "", NULL, false},
    [KIND_HEAP] = {"heap", "live blocks from malloc", "Live blocks, by the code that asked", true},
    [KIND_HEAP_FREE] = {"heap-free", "malloc's, but in no block",
                        "Holes, by the blocks that pin them", true},
    [KIND_HEAP_UNTRACKED] = {"heap-untracked", "malloc's, with no call stack", "Untracked heap",
                             false},
    [KIND_MMAP] = {"mmap", "mapped by the program", "mmap, by the code that asked", true},
    [KIND_STACK] = {"stack", "the threads' stacks", "Stacks", false},
    [KIND_FILE] = {"file", "code, data and mapped files", "Files", false},
    [KIND_SHARED] = {"shared", "shared memory", "Shared memory", false},
    [KIND_ANON] = {"anon", "other private memory", "Other private memory", false},
    [KIND_PROCLENS] = {"proclens", "the cost of tracking", NULL, false},
};

enum kind kind_find(const char *name)
{
    enum kind kind = KIND_COUNT - 1;
    while (kind && !g_str_equal(kinds[kind].name, name))
        kind--;
    return kind;
}

bool view_has_kinds(const struct view *view)
{
    return !view->classified && g_str_equal(view->profile, "rss");
}
