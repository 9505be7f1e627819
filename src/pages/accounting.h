/* From a census to the `pages` profile. It reads nothing from the machine. */
#pragma once

#include "pages/census.h"

/* Adds an image for each chosen process that was read, and their profiles. */
void accounting_run(struct census *census, struct recording *recording);
