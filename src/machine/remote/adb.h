/* What `adb devices` sees. */
#pragma once

#include <glib.h>

/* `state` is "ready" where adb says "device". `model` may be NULL. */
typedef void adb_device_visitor(void *context, const char *serial, const char *state,
                                const char *model);

/* `text` is what `adb devices -l` prints. */
void adb_list_parse(const char *text, adb_device_visitor *visit, void *context);

/* Without adb it visits none, and that is no failure. */
gboolean adb_devices(adb_device_visitor *visit, void *context, GError **error);
