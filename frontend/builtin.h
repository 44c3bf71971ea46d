// The files that travel inside the binary: symexec/rules, patterns, corpus and targets. The build generates the table.
#pragma once

#include "ir/diag.h"

// Sorted by path, which is relative to the project's root.
extern const gs_source gs_builtin_files[];
extern const size_t gs_builtin_file_count;
