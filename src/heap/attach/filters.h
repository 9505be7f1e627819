/* What a thread's seccomp filters would do to the system calls that tracking makes in it. */
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"

struct filters;

/* It takes CAP_SYS_ADMIN, and no filter of our own. */
bool filters_are_readable(void);

/* Of a halted thread; or NULL. */
struct filters *filters_read(int tid);
void filters_free(struct filters *filters);
DEFINE_OWNED(filters)

/* The name of a call that is needed and refused, or that is made and punished; or NULL. */
const char *filters_find_obstacle(const struct filters *filters);
bool filters_allow_connecting(const struct filters *filters);
/* For the copy that a leak scan reads. */
bool filters_allow_forking(const struct filters *filters);
