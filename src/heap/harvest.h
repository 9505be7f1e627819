/* Turns an image's state into profiles. */
#pragma once

#include "heap/names.h"

/* Adds the image, with its tree, profiles, timeline and notes, at snapshot 0. */
void harvest_image(struct heap_image *image, struct namer *namer, struct recording *recording);
