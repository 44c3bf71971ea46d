// Tells a batch from someone's other files and edits, and removes one.
//
// A finished batch has a receipt. While one is removed or written, and after a crash, there is none. The files' times
// then tell what they can: the manifest is written after each test that it lists.
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/output.h"
#include "base/receipt.h"
#include "synth/batch.h"

#define MANIFEST "manifest.jsonl"
#define KIND "batch"
#define UNFINISHED GS_PRIVATE_PREFIX "unfinished"

static const double LONGEST_TEST_SECONDS = 60;

// Everything that a batch can hold, with the kind of each entry. A # stands for a number.
static const struct {
  const char *form;
  bool is_folder;
} parts[] = {
    {MANIFEST, false},
    {"#", true},
    {"#/model.onnx", false},
    {"#/data.json", false},
    {"#/test_data_set_#", true},
    {"#/test_data_set_#/input_#.pb", false},
    {"#/test_data_set_#/output_#.pb", false},
    {"debug", true},
    {"debug/#", true},
    {"debug/#/#-seed.gs", false},
    {"debug/#/#-grafted.gs", false},
    {"debug/#/#-query.smt2", false},
    {"debug/#/ranges.json", false},
};

// Not fnmatch, which says "no match" for an extended pattern when it runs out of memory.
static bool has_form(const char *path, const char *form) {
  for (; *form; form++) {
    size_t length = *form == '#' ? strspn(path, "0123456789") : *path == *form;
    if (!length)
      return false;
    path += length;
  }
  return !*path;
}

static bool is_part(const char *relative, const struct stat *status) {
  for (size_t i = 0; i < GS_COUNT(parts); i++)
    if ((parts[i].is_folder ? S_ISDIR(status->st_mode) : S_ISREG(status->st_mode)) && has_form(relative, parts[i].form))
      return true;
  return false;
}

struct walk {
  gs_arena *arena;
  const char *root;
  bool (*step)(struct walk *walk, gs_arena *scratch, const char *path, const struct stat *status);
  gs_diags *diags;
  size_t entries;
  // For checking.
  gs_receipt receipt;
  gs_map listed; // the ids in the manifest
  bool unfinished;
  double manifest_time;
  FILE *new_receipt;
};

static const char *relative(const struct walk *walk, const char *path) { return path + strlen(walk->root) + 1; }

static bool leave_alone(const struct walk *walk, const char *path, const char *reason) {
  return gs_error(walk->diags, gs_file_span(walk->diags->arena, path),
                  "%s, so its folder is left alone; choose another with -o", reason);
}

static int is_entry(const struct dirent *entry) {
  return !gs_same(entry->d_name, ".") && !gs_same(entry->d_name, "..") &&
         !gs_starts_with(entry->d_name, GS_PRIVATE_PREFIX KIND) && !gs_same(entry->d_name, UNFINISHED);
}

static int by_name(const struct dirent **a, const struct dirent **b) { return strcmp((*a)->d_name, (*b)->d_name); }

// In order of name, and a folder after what it holds.
static bool visit_folder(struct walk *walk, const char *folder) {
  struct dirent **entries;
  int count = scandir(folder, &entries, is_entry, by_name);
  if (count < 0)
    return gs_file_error(walk->diags, folder, "list it", errno);
  gs_arena *scratch = gs_arena_new(walk->arena);
  bool fine = true;
  for (int i = 0; i < count; i++, walk->entries++, gs_arena_reset(scratch)) {
    const char *path = gs_format(scratch, "%s/%s", folder, entries[i]->d_name);
    struct stat status;
    free(entries[i]);
    if (fine && lstat(path, &status) != 0)
      fine = gs_file_error(walk->diags, path, "examine it", errno);
    else if (fine)
      fine = (!S_ISDIR(status.st_mode) || !is_part(relative(walk, path), &status) || visit_folder(walk, path)) &&
             walk->step(walk, scratch, path, &status);
  }
  gs_arena_free(scratch);
  free((void *)entries);
  return fine;
}

// Checking

static double time_of(const struct stat *status) {
  return (double)status->st_mtim.tv_sec + (double)status->st_mtim.tv_nsec * 1e-9;
}

static bool check_form(struct walk *walk, gs_arena *scratch, const char *path, const struct stat *status) {
  (void)scratch;
  return is_part(relative(walk, path), status) || leave_alone(walk, path, "this is no part of a batch");
}

static bool check_unedited(struct walk *walk, gs_arena *scratch, const char *path, const struct stat *status) {
  const char *name = relative(walk, path), *id = gs_starts_with(name, "debug/") ? name + strlen("debug/") : name;
  if (S_ISDIR(status->st_mode))
    return true;
  uint64_t hash;
  bool ours;
  if (walk->receipt.lines.entries.count) {
    if (!gs_hash_file(path, &hash, walk->diags))
      return false;
    ours = gs_receipt_has(&walk->receipt, name, hash);
  } else if (gs_same(name, MANIFEST) || gs_map_get(&walk->listed, gs_strndup(scratch, id, strcspn(id, "/")))) {
    ours = time_of(status) <= walk->manifest_time;
  } else {
    ours = walk->unfinished && time_of(status) <= walk->manifest_time + LONGEST_TEST_SECONDS;
  }
  return ours || leave_alone(walk, path, "this file was added or edited after the batch was written");
}

static bool read_manifest(struct walk *walk) {
  const char *path = gs_format(walk->arena, "%s/" MANIFEST, walk->root);
  FILE *file = fopen(path, "rbe");
  struct stat status;
  if (!file || fstat(fileno(file), &status) != 0) {
    int cause = errno;
    if (file)
      fclose(file);
    return gs_file_error(walk->diags, path, "read it", cause);
  }
  walk->manifest_time = time_of(&status);
  for (json_t *line; (line = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(line)) {
    const char *id = gs_strdup(walk->arena, json_string_value(json_object_get(line, "id")));
    if (id)
      gs_map_set(&walk->listed, id, id);
  }
  fclose(file);
  return true;
}

// An empty manifest is that of a batch that was stopped early.
static bool manifest_is_ours(gs_arena *arena, const char *folder, gs_diags *diags) {
  const char *path = gs_format(arena, "%s/" MANIFEST, folder);
  FILE *file = fopen(path, "rb");
  if (!file && errno != ENOENT)
    return gs_error(diags, gs_file_span(arena, path), "cannot read it: %s", strerror(errno));
  if (!file)
    return gs_error(diags, gs_file_span(arena, folder),
                    "this folder has no manifest.jsonl, so it is left alone; choose another with -o");
  bool empty = fgetc(file) == EOF;
  json_t *line = fseek(file, 0, SEEK_SET) ? NULL : json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL);
  json_int_t version = json_object_get(line, "grafts") ? json_integer_value(json_object_get(line, "version")) : 0;
  json_decref(line);
  fclose(file);
  if (version > GS_BATCH_VERSION)
    return gs_error(diags, gs_file_span(arena, path), "this batch has version %lld, and this release knows up to %d",
                    (long long)version, GS_BATCH_VERSION);
  return empty || version > 0 ||
         gs_error(diags, gs_file_span(arena, path), "this is not a batch's manifest; choose another folder with -o");
}

bool gs_can_write_batch(gs_arena *arena, const char *folder, gs_diags *diags) {
  if (!gs_is_folder(folder))
    return !gs_file_exists(folder) || gs_error(diags, gs_file_span(arena, folder), "this is not a folder");
  gs_arena *scratch = gs_arena_new(arena);
  struct walk walk = {scratch,
                      folder,
                      check_form,
                      diags,
                      .receipt = gs_receipt_new(scratch, folder, KIND),
                      .listed.arena = scratch,
                      .unfinished = gs_file_exists(gs_format(scratch, "%s/" UNFINISHED, folder))};
  bool fine = visit_folder(&walk, folder);
  walk.step = check_unedited;
  if (fine && walk.entries)
    fine = manifest_is_ours(arena, folder, diags) && gs_receipt_read(&walk.receipt, diags) &&
           (walk.receipt.lines.entries.count || read_manifest(&walk)) && visit_folder(&walk, folder);
  gs_arena_free(scratch);
  return fine;
}

// Removing and sealing

static bool remove_part(struct walk *walk, gs_arena *scratch, const char *path, const struct stat *status) {
  return check_form(walk, scratch, path, status) && (gs_same(relative(walk, path), MANIFEST) || remove(path) == 0 ||
                                                     gs_file_error(walk->diags, path, "remove it", errno));
}

// The manifest is emptied first and stays, so that a half-removed batch lists no test and is still known as a batch.
bool gs_clear_batch(gs_arena *arena, const char *folder, gs_diags *diags) {
  gs_receipt none = gs_receipt_new(arena, folder, KIND);
  return gs_lock_folder(arena, folder, diags) && gs_can_write_batch(arena, folder, diags) &&
         gs_write_file(gs_format(arena, "%s/" UNFINISHED, folder), "", 0, diags) && gs_receipt_write(&none, diags) &&
         gs_write_file(gs_format(arena, "%s/" MANIFEST, folder), "", 0, diags) &&
         visit_folder(&(struct walk){arena, folder, remove_part, diags}, folder);
}

static bool list_part(struct walk *walk, gs_arena *scratch, const char *path, const struct stat *status) {
  uint64_t hash;
  if (!S_ISREG(status->st_mode) || !is_part(relative(walk, path), status))
    return true;
  if (!gs_hash_file(path, &hash, walk->diags))
    return false;
  return fprintf(walk->new_receipt, "%s\n", gs_receipt_line(scratch, relative(walk, path), hash)) > 0 ||
         gs_file_error(walk->diags, walk->root, "write the receipt", errno);
}

bool gs_seal_batch(gs_arena *arena, const char *folder, gs_diags *diags) {
  const char *path = gs_receipt_new(arena, folder, KIND).path, *draft = gs_format(arena, "%s.part", path);
  struct walk walk = {arena, folder, list_part, diags, .new_receipt = fopen(draft, "wbe")};
  if (!walk.new_receipt)
    return gs_file_error(diags, folder, "write the receipt", errno);
  bool listed = visit_folder(&walk, folder);
  if (fclose(walk.new_receipt) != 0 && listed)
    return gs_file_error(diags, folder, "write the receipt", errno);
  if (!listed)
    return false;
  // It is not synced, since the batch is not.
  if (rename(draft, path) != 0 || remove(gs_format(arena, "%s/" UNFINISHED, folder)) != 0)
    return gs_file_error(diags, folder, "write the receipt", errno);
  return true;
}
