/* The system calls of this machine, numbered as in wire/wait_call.h. */
#pragma once

#include "wire/wait_call.h"

enum call_class call_class_of(unsigned call);

/* Such as "futex", "page fault" or "stopped", to be freed with g_free. */
char *call_name(unsigned call);
