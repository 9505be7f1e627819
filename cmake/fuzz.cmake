# The fuzzer: one program with a table of targets, which tests/fuzz/run.py runs.
file(GLOB FUZZ_SOURCES CONFIGURE_DEPENDS tests/fuzz/*.c)
if(NOT FUZZ)
    # Every build can compile the targets, so that they keep up with the code that they call.
    add_library(fuzz-targets OBJECT EXCLUDE_FROM_ALL ${FUZZ_SOURCES})
    target_link_libraries(fuzz-targets PRIVATE core)
    add_dependencies(unit-tests fuzz-targets)
    return()
endif()

# No target starts a program that proclens carries.
foreach(asset heap-x86_64.so heap-aarch64.so agent-x86_64 agent-aarch64 files.so)
    file(CONFIGURE OUTPUT ${ASSETS}/${asset} CONTENT "")
endforeach()

# The warnings are gcc's business. clang takes the end of an empty array, NULL + 0, for an overflow.
target_compile_options(core PUBLIC -O1 -g1 -w
    -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=pointer-overflow -fno-sanitize-recover=all)
add_executable(fuzzer ${FUZZ_SOURCES})
target_link_libraries(fuzzer PRIVATE core)
target_link_options(fuzzer PRIVATE -fuse-ld=lld -fsanitize=fuzzer,address,undefined)
