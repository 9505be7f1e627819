/* What `adb devices` sees. */
#pragma once

#include <glib.h>

/* `state` is "ready" where adb says "device". `model` may be NULL. */
typedef void adb_device_visitor(void *context, const char *serial, const char *state,
                                const char *model);

/* Without adb it visits none, and that is no failure. */
gboolean adb_devices(adb_device_visitor *visit, void *context, GError **error);
