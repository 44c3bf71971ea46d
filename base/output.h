// Writing where the user keeps files. Nothing here deletes or overwrites a file that the program did not write, or one
// that was edited since. The exception is a file that the user names: gs_check_output, then gs_replace_file.
//
// `inputs` are the files and folders that the command reads, or NULL. Each file below such a folder counts as an input.
#pragma once

#include "base/file.h"

// Refuses a folder, a store and an input, by whatever path or link. Call it before the work begins.
bool gs_check_output(gs_arena *arena, const char *path, const gs_strings *inputs, gs_diags *diags);
// Whether `path` exists and is `place` or lies below it, once links are followed.
bool gs_is_within(gs_arena *arena, const char *path, const char *place);
// Makes the folder, and keeps other writers out of it until the arena or the process ends. It does not wait.
bool gs_lock_folder(gs_arena *arena, const char *folder, gs_diags *diags);

// Files that belong together, in a folder that may hold others. The folder keeps a receipt for them (base/receipt.h).
typedef struct gs_file_set {
  const char *folder;
  const char *kind; // one word, such as "finding"; sets of different kinds are strangers to each other
  const gs_strings *inputs;
  // What to do about someone else's file that is in the way. False: fail, and change nothing. True: leave it, and if
  // the program has something new to say, warn and write that as NAME.new.EXTENSION. It then also waits
  // for another writer.
  bool write_around;
} gs_file_set;

// Writes the set's files into `draft`, an empty private folder, by any means.
typedef bool gs_set_writer(void *data, const char *draft, gs_diags *diags);

// Locks the folder, calls `write`, moves each file into place in one step, and removes those of the earlier set that
// the new one lacks. After a failure or a crash each file is whole, and the same call finishes the work.
bool gs_write_set(gs_arena *arena, const gs_file_set *set, gs_set_writer *write, void *data, gs_diags *diags);
// Whether gs_write_set could write a file of that name, for a command that wants to refuse before it works.
bool gs_check_set_file(gs_arena *arena, const gs_file_set *set, const char *name, gs_diags *diags);
