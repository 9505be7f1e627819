/* The `maps` profile: the kernel's figures, by the name of the mapping. */
#pragma once

#include "profile/recording.h"

/*
 * Adds the profile for the table's image and snapshot. Each name and protection has one
 * FRAME_MAPPING, which all profiles of the recording share. Its `attributes` is the protection,
 * its `file` the mapping's own name, and its name that of mapping_label. A counter that the first
 * mapping lacks is left out, as not measured.
 */
void recording_add_maps_profile(struct recording *recording, const struct mapping_table *table);

/* What to call a mapping: "[anon]", or its name with the kernel's " (deleted)". Untrusted. */
char *mapping_label(const struct mapping *mapping);

/* Its length; unknown for the one entry of smaps_rollup, which spans the gaps too. */
int64_t mapping_size(const struct mapping *mapping);
