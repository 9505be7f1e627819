/* Windows' paths and command lines. */
#pragma once

#include "import/scan.h"

/* Reads `C:=\Device\HarddiskVolume2`, or the two the other way round. */
bool windows_parse_drive(const char *text, char *letter, struct span *device);

/* Gives `/C:/dir/file`. A device that is none of `drives`, which may be NULL, keeps its name. */
char *windows_path(struct span path, char *const *drives);

/* Splits as the C runtime does. */
char **windows_split_command(struct span command);
