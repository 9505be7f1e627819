/*
 * pages/ says what each process, file, section and symbol costs the machine. A census reads the
 * page tables, and the accounting turns it into the `pages` profile.
 */
#pragma once

#include "pages/request.h"
#include "profile/recording.h"

/* Adds a snapshot with images, profiles and notes to an empty recording. */
gboolean pages_collect(const struct pages_request *request, struct recording *recording,
                       GError **error);

/* The set that holds the metric of this name; empty if the profile has none such. */
unsigned pages_amount_named(const char *metric);
