#include "base/asset.h"
#include "view/rules.h"

ASSET(linux_mappings, "linux-mappings.rules");
ASSET(linux_stacks, "linux-stacks.rules");
ASSET(android_mappings, "android-mappings.rules");
ASSET(android_stacks, "android-stacks.rules");

const struct builtin_rules builtin_rules[] = {
    {"linux", .texts = {linux_mappings, linux_stacks}},
    {"android", .texts = {android_mappings, android_stacks}},
    {"heuristic", .heuristic_share = 0.02},
    {0},
};
