/* Which machines a request may name. No text of a request ever becomes an address to connect to. */
#pragma once

#include "machine/devices.h"

#define THIS_HOST "local"

/*
 * What devices_list gives, and `given` (of serve --host; or NULL). `trouble` is as there, and may
 * be NULL. It asks adb, which can take seconds.
 */
GArray *host_names_list(const char *given, GError **trouble, GError **error);

/* What requests call it. */
const char *host_name_of(const struct device *device);

/*
 * Fills `device` for a saved host's name or address, for `given`, or for a phone that adb lists.
 * Only the last asks adb, and not even that if `is_connected`. Fails with ERROR_ABSENT.
 */
gboolean host_name_find(const char *host, const char *given, bool is_connected,
                        struct device *device, GError **error);
