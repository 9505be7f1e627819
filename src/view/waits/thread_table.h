/* How the threads of `waits` recordings spent their lives: one row for each thread and image. */
#pragma once

#include "view/table.h"
#include "view/waits/threads.h"

/* Of the first `most` rows. Programs get nanoseconds and the open wait; people, shares. */
struct table *thread_table_new(const struct thread_list *list, size_t most);
