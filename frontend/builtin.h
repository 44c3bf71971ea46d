// The files that travel inside the binary: symexec/rules, patterns, corpus and targets. The build generates the table.
#pragma once

#include "base/diag.h"

// Sorted by path, which is relative to the project's root.
#define GS_PYTHON_FILES "python/"
#define GS_TARGET_FILES GS_PYTHON_FILES "graftsmith/targets/"

extern const gs_source gs_builtin_files[];
extern const size_t gs_builtin_file_count;
