/* Libraries that few runs need are loaded with dlopen, which keeps every other start quick. */
#pragma once

#include <dlfcn.h>

/* Linking it would load libxml2, ICU and nettle at every start. */
#define LIBARCHIVE_SONAME "libarchive.so.13"

/* A function of a loaded library, with the type that its header gives it. */
#define LOOK_UP(library, function) ((typeof(function) *)dlsym(library, #function))
