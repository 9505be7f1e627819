/* The rows of the `pages` profile: they are added up as fractions, and rounded at the end. */
#pragma once

#include "pages/request.h"
#include "profile/recording.h"

/* Each name is a string of the recording, and 0 for a dimension that the grouping lacks. */
struct page_path {
    uint32_t names[DIMENSION_COUNT];
    uint32_t protection, mapped_name; /* the attributes and the file of a FRAME_MAPPING */
    uint32_t image;                   /* or NO_IMAGE */
};

struct page_rows;

struct page_rows *page_rows_new(const struct pages_request *request, struct recording *recording);
void page_rows_free(struct page_rows *rows);

/* The sums for a path. The pointer lasts until the rows are written. */
struct amounts *page_rows_find(struct page_rows *rows, const struct page_path *path);

/*
 * Moves the rows to the recording, as one profile for each image. Each row and each subtree is
 * within a byte of its true sum, and exact if that is a whole number.
 */
void page_rows_write(struct page_rows *rows);

guint page_path_hash(const struct page_path *path);
