# The programs and libraries that proclens carries. The heap library and the agent are there for each
# architecture, since they are sent to other machines. What cannot be built is an empty asset.

# A preloaded library is linked against no libc, so that it needs no version of any symbol and loads
# into programs for musl and for any glibc.
set(PRELOADED_OPTIONS -flto -fvisibility=hidden -fno-plt -fno-stack-protector -U_FORTIFY_SOURCE
    -fno-strict-aliasing -fno-delete-null-pointer-checks -fasynchronous-unwind-tables)
set(PRELOADED_OPTIONS_x86_64 -mcx16)
# Outlined atomics are in libgcc.
set(PRELOADED_OPTIONS_aarch64 -mno-outline-atomics -mbranch-protection=none)
set(PRELOADED_LINK_OPTIONS -O2 -flto -flto-partition=one -nostdlib
    -Wl,-z,now,-z,relro,-z,separate-code,-Bsymbolic-functions)
set(DEBIAN_NAME_x86_64 amd64)
set(DEBIAN_NAME_aarch64 arm64)
# Every build of this checkout shares the downloads.
set(FOREIGN ${CMAKE_SOURCE_DIR}/build/foreign)

file(GLOB HEAP_SOURCES CONFIGURE_DEPENDS src/target/heap/*.c src/target/common/*.c src/unwind/*.c
    src/probe/program.c src/probe/preload.c)
file(GLOB FILES_SOURCES CONFIGURE_DEPENDS src/target/files/*.c src/target/common/*.c
    src/probe/file_calls.c src/probe/preload.c)
file(GLOB AGENT_SOURCES CONFIGURE_DEPENDS src/target/agent/*.c src/probe/*.c
    src/base/descriptor.c src/base/fields.c src/base/parallel.c)

function(add_preloaded name asset)
    add_library(${name} MODULE ${ARGN})
    target_compile_options(${name} PRIVATE ${PRELOADED_OPTIONS}
        ${PRELOADED_OPTIONS_${CMAKE_SYSTEM_PROCESSOR}})
    target_link_options(${name} PRIVATE ${PRELOADED_LINK_OPTIONS})
    add_custom_command(OUTPUT ${ASSETS}/${asset} DEPENDS ${name}
        COMMAND ${CMAKE_STRIP} --strip-debug -o ${ASSETS}/${asset} $<TARGET_FILE:${name}>)
endfunction()

# CMake knows one compiler for each build, so these rules are written out. They use the caller's
# `compiler`, the `root` of its headers, and the `fetched` file that stands for those.
function(add_compiled asset)
    cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "SOURCES;OPTIONS;BEFORE;AFTER")
    get_directory_property(options COMPILE_OPTIONS)
    get_directory_property(definitions COMPILE_DEFINITIONS)
    list(TRANSFORM definitions PREPEND -D)
    list(REMOVE_ITEM options -g)
    set(folder ${CMAKE_BINARY_DIR}/carried/${asset})
    file(MAKE_DIRECTORY ${folder})
    foreach(source ${_SOURCES})
        file(RELATIVE_PATH name ${CMAKE_SOURCE_DIR}/src ${source})
        string(REPLACE / - name ${name})
        set(object ${folder}/${name}.o)
        list(APPEND objects ${object})
        add_custom_command(OUTPUT ${object} DEPENDS ${source} ${fetched} DEPFILE ${object}.d
            COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${compiler} -std=gnu17 ${options} ${definitions}
                -I${CMAKE_SOURCE_DIR}/src -I${CMAKE_SOURCE_DIR}/include -nostdinc ${_OPTIONS}
                -idirafter ${compiler_headers} -idirafter ${root}/usr/include/${architecture}-linux-gnu
                -idirafter ${root}/usr/include -MD -MF ${object}.d -o ${object} -c ${source}
            COMMENT "Building ${name} for ${asset}" VERBATIM)
    endforeach()
    add_custom_command(OUTPUT ${ASSETS}/${asset} DEPENDS ${objects}
        COMMAND ${compiler} -o ${ASSETS}/${asset} ${_BEFORE} ${objects} ${_AFTER} VERBATIM)
endfunction()

function(go_without asset reason)
    message(NOTICE "This proclens will lack ${asset}: ${reason}.")
    file(CONFIGURE OUTPUT ${ASSETS}/${asset} CONTENT "")
endfunction()

function(add_carried architecture)
    set(heap heap-${architecture}.so)
    set(agent agent-${architecture})
    add_asset(${heap} src/base/carried.c)
    add_asset(${agent} src/base/carried.c)
    find_program(compiler ${architecture}-linux-gnu-gcc NO_CACHE)
    find_program(apt apt-get NO_CACHE)
    if(architecture STREQUAL CMAKE_SYSTEM_PROCESSOR)
        add_preloaded(heap ${heap} ${HEAP_SOURCES})
        set(compiler ${CMAKE_C_COMPILER})
    elseif(NOT compiler OR NOT apt)
        foreach(asset ${heap} ${agent})
            go_without(${asset} "it needs Debian's apt-get and ${architecture}-linux-gnu-gcc")
        endforeach()
        return()
    endif()
    execute_process(COMMAND ${compiler} -print-file-name=include
        OUTPUT_VARIABLE compiler_headers OUTPUT_STRIP_TRAILING_WHITESPACE)

    if(NOT architecture STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
        set(root ${FOREIGN}/${DEBIAN_NAME_${architecture}})
        set(fetched ${CMAKE_BINARY_DIR}/fetched-${architecture})
        add_custom_command(OUTPUT ${fetched}
            COMMAND ${CMAKE_SOURCE_DIR}/scripts/fetch-foreign ${DEBIAN_NAME_${architecture}} ${root}
                libc6-dev libzstd-dev linux-libc-dev musl musl-dev
            COMMAND ${CMAKE_COMMAND} -E touch ${fetched})
    endif()
    if(NOT architecture STREQUAL CMAKE_SYSTEM_PROCESSOR)
        add_compiled(${heap} SOURCES ${HEAP_SOURCES}
            OPTIONS -fPIC ${PRELOADED_OPTIONS} ${PRELOADED_OPTIONS_${architecture}}
            BEFORE -shared ${PRELOADED_LINK_OPTIONS})
    endif()

    set(musl ${root}/usr/lib/${architecture}-linux-musl)
    if(NOT fetched AND NOT EXISTS ${musl}/libc.a)
        go_without(${agent} "it needs Debian's musl-dev")
        return()
    endif()
    add_compiled(${agent} SOURCES ${AGENT_SOURCES}
        OPTIONS -isystem ${root}/usr/include/${architecture}-linux-musl -pthread -ffunction-sections
            -fdata-sections -fno-asynchronous-unwind-tables
        BEFORE -static-pie -nostdlib -s -Wl,--gc-sections ${musl}/rcrt1.o ${musl}/crti.o
        # Of its libc, that archive needs only what musl has too.
        AFTER ${root}/usr/lib/${architecture}-linux-gnu/libzstd.a
            -Wl,--start-group ${musl}/libc.a -lgcc -Wl,--end-group ${musl}/crtn.o)
endfunction()

add_carried(x86_64)
add_carried(aarch64)
add_preloaded(files files.so ${FILES_SOURCES})
add_asset(files.so src/files/collector.c)
