#include "view/kinds.h"

#include "view/query.h"

const struct kind_row kinds[KIND_COUNT] = {
    [KIND_NONE] = {"", "", NULL},
    [KIND_HEAP] = {"heap", "live blocks from malloc", "Live blocks, by the code that asked"},
    [KIND_HEAP_FREE] = {"heap-free", "malloc's, but in no block",
                        "Holes, by the blocks that pin them"},
    [KIND_HEAP_UNTRACKED] = {"heap-untracked", "malloc's, with no call stack", "Untracked heap"},
    [KIND_MMAP] = {"mmap", "mapped by the program", "mmap, by the code that asked"},
    [KIND_STACK] = {"stack", "the threads' stacks", "Stacks"},
    [KIND_FILE] = {"file", "code, data and files", "Files"},
    [KIND_SHARED] = {"shared", "shared memory", "Shared memory"},
    [KIND_ANON] = {"anon", "other private memory", "Other private memory"},
    [KIND_PROCLENS] = {"proclens", "the cost of tracking", NULL},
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
    return !view->classified && !view->query->by_machine && g_str_equal(view->profile, "rss");
}
