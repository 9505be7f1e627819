/*
 * The keeper is a process of its own that traces the command and its descendants, and sees each
 * call that the wrappers did not make. A seccomp filter cannot be removed, and without a tracer its
 * calls fail. So the keeper stays until the last of them has exited, whatever becomes of proclens.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "wire/file_lanes.h"

struct keeper_order {
    struct file_lanes *lanes;
    int lanes_fd; /* it stays open in the keeper, under the same number */
    const char *library;
};

/* Forks it, before the command and before any thread. Returns its pid, and a link to it; or -1. */
int keeper_start(struct keeper_order order, int *link_fd, GError **error);

/* Has it trace a child of ours that allows that. Closing the link first ends the keeper. */
gboolean keeper_attach(int link_fd, int pid, GError **error);
