/* The machines that can be offered: this one, the saved hosts, and what adb sees. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/settings.h"

/* What adb says is untrusted. */
struct device {
    char *host;       /* for --host: a saved name or adb://SERIAL; NULL for this machine */
    char *name;       /* this machine's own, the saved one, or the serial */
    char *address;    /* NULL for this machine */
    const char *kind; /* "local", "ssh", "adb" or "exec"; NULL for an address that makes no sense */
    /* "ready", "absent", or adb's word, such as "unauthorized" or "offline". NULL for a host of
       which only connecting would tell. */
    char *state;
    char *model; /* or NULL */
    bool is_saved;
};

void device_clear(void *item);
#define DEVICE __attribute__((cleanup(device_clear))) struct device

/*
 * An array of struct device that owns their strings, with this machine first. It connects to none.
 * If adb is there and fails, `trouble` says why; it may be NULL.
 */
GArray *devices_list(const struct settings *settings, GError **trouble);
