/* The table of machines. */
#pragma once

#include "view/table.h"

extern const struct table_column device_columns[];

/* `devices` holds struct device. */
struct table *device_table_new(const GArray *devices);
