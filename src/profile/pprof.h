/* What the reader and the writer of pprof files agree on, beyond pprof.proto. */
#pragma once

/* Starts the comment that names the profile. pprof does not show those that start with `#`. */
#define PPROF_PROFILE_COMMENT "#proclens profile: "

/* The recorder of an imported file, whose first metric is its default. */
#define PPROF_RECORDER "pprof"
