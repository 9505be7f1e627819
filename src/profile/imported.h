/* The recorders of other profilers' heaps. Their profiles have only the metrics of their format. */
#pragma once

#define DUMP_RECORDER "dump"
/* Has mappings for each snapshot, and may lack the heap. */
#define ARCHIVE_RECORDER "archive"
