/* Empties the lanes of wire/file_lanes.h into a classifier. */
#pragma once

#include "files/classifier.h"
#include "wire/file_lanes.h"

struct lane_reader {
    struct file_lanes *lanes;
    struct classifier *classifier;
    int64_t origin;     /* the recording's start on the monotonic clock */
    GString *arguments; /* of the next exec */
    uint32_t taken[LANE_COUNT];
};

/* Takes every record that was finished before the call. Returns whether there was any. */
bool lanes_empty(struct lane_reader *reader);
