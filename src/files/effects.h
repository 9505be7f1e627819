/* What each call means for the paths that it names. */
#pragma once

#include "files/resolver.h"

/* The history's current image made the call. */
void effects_apply(struct resolver *resolver, const struct file_event *event);
