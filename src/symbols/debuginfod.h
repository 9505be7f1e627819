/* Debug files from the servers that DEBUGINFOD_URLS names. */
#pragma once

/* A descriptor of the debug file for this hexadecimal build id, or -1. It may wait for a download.
 */
int debuginfod_fetch(const char *build_id);
