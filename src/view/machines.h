/* Telling machines apart. A pid means something only together with its machine. */
#pragma once

#include "view/selection.h"

/* What belongs to no image was recorded where the first image was. Never empty. */
const char *machine_of(const struct recording *recording, uint32_t image);

/* Whether the shown parts are of more than one. */
bool machines_are_several(const struct selection *selection);

/* An ERROR_USAGE if none of the recordings is of the query's machine. */
gboolean machines_check_name(const struct query *query, const GPtrArray *recordings,
                             GError **error);
/* An ERROR_USAGE if the query's pid means processes on several machines. */
gboolean machines_check_pid(const struct selection *selection, GError **error);
