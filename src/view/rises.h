/* What is to blame for a rise against the base. */
#pragma once

#include "view/query.h"

/* A line for each of up to `limit` sites that gained most, such as "+1.50 MiB  load ← main". */
GPtrArray *rises_describe(const struct view *compared, size_t limit);
