/* Files that the build makes and puts into the program. */
#pragma once

#include <stddef.h>

/*
 * At file scope, defines `name` as the bytes of `file` in the build's assets folder, followed by a
 * NUL that ASSET_SIZE leaves out. The file needs an add_asset() line in CMakeLists.txt. The names
 * are hidden because on arm64, those in one section would share one entry of the GOT.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ASSET(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" file "\"\n" #name                       \
            "_end:\n.byte 0\n.popsection");                                                        \
    __attribute__((visibility("hidden"))) extern const char name[], name##_end[]
/* NOLINTEND(bugprone-macro-parentheses) */

#define ASSET_SIZE(name) ((size_t)(name##_end - (name)))
