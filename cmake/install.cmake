# What `make install` and the .deb hold. The program needs none of the other files.

# Only `manual` runs the program, which a cross build cannot do. That installs no man page.
if(NOT CMAKE_CROSSCOMPILING AND NOT SANITIZE)
    add_custom_command(OUTPUT proclens.1 DEPENDS proclens
        COMMAND proclens --manual > proclens.1.partial
        COMMAND ${CMAKE_COMMAND} -E rename proclens.1.partial proclens.1)
    add_custom_target(manual ALL DEPENDS proclens.1)
    install(FILES ${CMAKE_BINARY_DIR}/proclens.1 DESTINATION share/man/man1)
endif()

# Each notice comes from the very package that was built in.
set(NOTICES ${CMAKE_BINARY_DIR}/copyright)
function(add_notice title file)
    set(text "This machine had no ${file}: see that project's own licence.\n")
    if(EXISTS ${file})
        file(READ ${file} text)
    endif()
    file(APPEND ${NOTICES} "${title}${text}")
endfunction()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
    LICENSE packaging/notices.txt package-lock.json)
file(WRITE ${NOTICES} "")
add_notice("proclens\n\n" ${CMAKE_SOURCE_DIR}/LICENSE)
add_notice("\n\n" ${CMAKE_SOURCE_DIR}/packaging/notices.txt)
add_notice("\n\n==== musl\n\n" /usr/share/doc/musl-dev/copyright)
add_notice("\n\n==== Zstandard\n\n" /usr/share/doc/libzstd-dev/copyright)
add_notice("\n\n==== libbpf\n\n" /usr/share/doc/libbpf-dev/copyright)
add_notice("\n\n==== Preact\n\n" ${CMAKE_SOURCE_DIR}/node_modules/preact/LICENSE)
add_notice("\n\n==== uPlot\n\n" ${CMAKE_SOURCE_DIR}/node_modules/uplot/LICENSE)

install(TARGETS proclens DESTINATION bin)
install(FILES include/proclens.h DESTINATION include)
install(FILES README.md CHANGELOG.md LICENSE ${NOTICES} DESTINATION share/doc/proclens)
install(DIRECTORY docs DESTINATION share/doc/proclens)
install(FILES packaging/proclens.bash DESTINATION share/bash-completion/completions RENAME proclens)
install(FILES packaging/proclens.zsh DESTINATION share/zsh/site-functions RENAME _proclens)
install(FILES packaging/proclens.fish DESTINATION share/fish/vendor_completions.d)
# Next, CMake would write a manifest into the build folder, as root under sudo.
install(CODE "return()")
