# The lower layers of proclens, as a real C project of modest size.
cmake_minimum_required(VERSION 3.25)
project(layers LANGUAGES C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET glib-2.0 libzstd)
cmake_path(SET SOURCE NORMALIZE ${CMAKE_SOURCE_DIR}/../../../src)
add_compile_options(-O2 -g)
add_compile_definitions(_GNU_SOURCE)
include_directories(${SOURCE})

foreach(layer base profile machine)
    file(GLOB sources ${SOURCE}/${layer}/*.c)
    list(FILTER sources EXCLUDE REGEX carried.c) # it embeds files that only the real build makes
    add_library(${layer} SHARED ${sources})
    target_link_libraries(${layer} PUBLIC PkgConfig::LIBRARIES ${below})
    set(below ${layer})
endforeach()
