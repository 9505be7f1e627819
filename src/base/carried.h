/*
 * The programs that proclens carries for each architecture, which is named as by `uname -m`. NULL
 * if it is unknown, or the build went without. The caller drops its reference; the bytes stay for
 * good.
 */
#pragma once

#include <glib.h>

#ifdef __aarch64__
#define OUR_ARCHITECTURE "aarch64"
#else
#define OUR_ARCHITECTURE "x86_64"
#endif

GBytes *carried_agent(const char *architecture);
GBytes *carried_heap_library(const char *architecture);
