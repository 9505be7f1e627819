cmake_minimum_required(VERSION 3.25)
project(proclens VERSION 1.0.0 LANGUAGES C)

option(SANITIZE "Build proclens with ASan and UBSan" OFF)
option(FUZZ "Build the fuzzer, which needs clang" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-O2 -g -Wall -Wextra -Werror -ffile-prefix-map=${CMAKE_SOURCE_DIR}/=)
add_compile_definitions(_GNU_SOURCE PROCLENS_VERSION="${PROJECT_VERSION}")
include_directories(src include)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
    glib-2.0 jansson libbpf libdeflate libdw libelf libprotobuf-c libseccomp libzstd sqlite3 zlib)

# Files that ASSET() puts into the program. `user` is the source file that names the asset.
set(ASSETS ${CMAKE_BINARY_DIR}/assets)
file(MAKE_DIRECTORY ${ASSETS})
function(add_asset file user)
    set_property(SOURCE ${user} APPEND PROPERTY OBJECT_DEPENDS ${ASSETS}/${file})
endfunction()

# The flame graph's script and style sheet.
file(GLOB FLAME_SOURCES CONFIGURE_DEPENDS web/flame/*)
add_custom_command(OUTPUT ${ASSETS}/flame.js ${ASSETS}/flame.css
    COMMAND esbuild --bundle --minify --target=es2020 --log-level=warning --outdir=${ASSETS}
        flame.ts flame.css
    WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/web/flame
    DEPENDS ${FLAME_SOURCES})
add_asset(flame.js src/view/flame.c)
add_asset(flame.css src/view/flame.c)

# The page, with the libraries that npm has installed.
file(GLOB_RECURSE PAGE_SOURCES CONFIGURE_DEPENDS web/*)
add_custom_command(OUTPUT ${ASSETS}/page.js ${ASSETS}/page.css
    COMMAND esbuild --bundle --minify --target=es2020 --log-level=warning --outdir=${ASSETS}
        --jsx=automatic --jsx-import-source=preact web/page/page.tsx
    WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
    DEPENDS ${PAGE_SOURCES} package-lock.json)
add_asset(page.js src/view/page.c)
add_asset(page.css src/view/page.c)

file(GLOB RULE_FILES CONFIGURE_DEPENDS src/view/rules/*.rules)
foreach(source ${RULE_FILES})
    get_filename_component(name ${source} NAME)
    configure_file(${source} ${ASSETS}/${name} COPYONLY)
    add_asset(${name} src/view/rules_builtin.c)
endforeach()

configure_file(src/machine/remote/bootstrap.sh ${ASSETS}/bootstrap.sh COPYONLY)
add_asset(bootstrap.sh src/machine/remote/transport.c)

set(GENERATED ${CMAKE_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${GENERATED})
add_custom_command(OUTPUT ${GENERATED}/profile/pprof.pb-c.c ${GENERATED}/profile/pprof.pb-c.h
    COMMAND protoc-c --c_out=${GENERATED} profile/pprof.proto
    WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/src
    DEPENDS src/profile/pprof.proto)

if(NOT FUZZ)
    include(cmake/carried.cmake)
endif()

# The BPF programs keep their BTF, and lose their DWARF.
set(BPF_OPTIONS -target bpf -mcpu=v3 -O2 -g -ffreestanding -fno-strict-aliasing -Wall -Wextra -Werror
    -Wno-unused-parameter -D__TARGET_ARCH_x86 -I${CMAKE_SOURCE_DIR}/src -I/usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
    -ffile-prefix-map=${CMAKE_SOURCE_DIR}/=)
list(JOIN BPF_OPTIONS "\n" lines)
file(WRITE ${CMAKE_BINARY_DIR}/bpf/compile_flags.txt "${lines}\n")
add_custom_command(OUTPUT ${ASSETS}/waits.bpf
    COMMAND clang ${BPF_OPTIONS} -MD -MF waits.d -MT ${ASSETS}/waits.bpf -o waits.o
        -c ${CMAKE_SOURCE_DIR}/src/target/waits/waits.c
    COMMAND llvm-strip --strip-debug -o ${ASSETS}/waits.bpf waits.o
    WORKING_DIRECTORY ${CMAKE_BINARY_DIR}/bpf
    DEPFILE ${CMAKE_BINARY_DIR}/bpf/waits.d)
add_asset(waits.bpf src/waits/tracer_programs.c)

file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER CORE_SOURCES EXCLUDE REGEX "/src/(cli|target)/")
# These handle x86-64's registers and system calls. Elsewhere, each unported.c refuses in their place.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(FILTER CORE_SOURCES EXCLUDE REGEX
        "/src/(waits/|heap/attach/|heap/leaks/(copy|still)|files/(collector|keeper|lanes|tracer_))")
    list(APPEND CORE_SOURCES src/waits/unported.c src/heap/attach/library_image.c)
endif()
add_library(core STATIC ${CORE_SOURCES} ${GENERATED}/profile/pprof.pb-c.c)
target_include_directories(core SYSTEM PUBLIC ${GENERATED})
target_compile_options(core PRIVATE -Wa,-I${ASSETS})
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES iberty m)
if(SANITIZE)
    target_compile_options(core PUBLIC -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
    # The tests start the program thousands of times, and it starts sooner when linked so.
    target_link_options(core PUBLIC -fsanitize=address,undefined -static-libasan -static-libubsan -no-pie)
elseif(NOT FUZZ)
    # Each of a Go trace's millions of events passes through several of these files.
    file(GLOB GO_SOURCES src/import/go/*.c)
    set_property(SOURCE ${GO_SOURCES} APPEND PROPERTY COMPILE_OPTIONS -O3 -flto)
    target_link_options(core PUBLIC -flto-partition=one)
endif()

file(GLOB CLI_SOURCES CONFIGURE_DEPENDS src/cli/*.c)
if(CLI_SOURCES)
    add_executable(proclens ${CLI_SOURCES})
    target_link_libraries(proclens PRIVATE core)
endif()

include(cmake/install.cmake)

# Each file in tests/unit is a GLib test program, which tests/test_unit.py runs.
add_custom_target(unit-tests)
file(GLOB UNIT_TESTS CONFIGURE_DEPENDS tests/unit/*.c)
foreach(source ${UNIT_TESTS})
    get_filename_component(name ${source} NAME_WE)
    add_executable(unit-${name} EXCLUDE_FROM_ALL ${source})
    set_target_properties(unit-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit OUTPUT_NAME ${name})
    target_link_libraries(unit-${name} PRIVATE core)
    add_dependencies(unit-tests unit-${name})
endforeach()

include(cmake/fuzz.cmake)
