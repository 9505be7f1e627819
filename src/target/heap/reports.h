/* The library's side of include/proclens.h. */
#pragma once

#include "target/heap/system.h"

/* What the program's hook points to. */
void reports_take(int what, const void *pool, const char *name, const void *start, size_t size);

/* For a munmap of no bytes, by which the program asks whether we are there. */
void reports_answer(void *hook);
