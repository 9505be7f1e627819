/* Reaches the files that a process sees, on any machine. */
#pragma once

#include "probe/mapped_file.h"
#include "profile/mappings.h"

/* As mapped_place_open. Of another machine's file it gives a copy (remote/files.h). */
int mapped_file_open(int process_fd, const struct mapping *mapping);

/* For one who reads only the ELF and program headers. */
int mapped_file_open_head(int process_fd, const struct mapping *mapping);

/* The process's root folder if it is on this machine, in another mount namespace; else -1. */
int mapped_file_foreign_root(int process_fd);
