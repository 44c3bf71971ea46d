// Tells a batch from a folder of someone's other files, and removes one.
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "synth/batch.h"

#define MANIFEST "manifest.jsonl"

// Everything that a batch can hold, with the kind of each entry. A # stands for a number.
static const struct {
  const char *form;
  bool is_folder;
} parts[] = {
    {MANIFEST, false},
    {"#", true},
    {"#/model.onnx", false},
    {"#/test_data_set_0", true},
    {"#/test_data_set_0/input_#.pb", false},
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
  size_t root_size;
  bool removing;
  size_t entries;
  gs_diags *diags;
};

static bool fail(struct walk *walk, const char *path, const char *action) {
  return gs_error(walk->diags, gs_file_span(walk->diags->arena, path), "cannot %s it: %s", action, strerror(errno));
}

static bool visit_folder(struct walk *walk, const char *folder);

static bool visit(struct walk *walk, const char *path) {
  struct stat status;
  walk->entries++;
  if (lstat(path, &status))
    return fail(walk, path, "examine");
  if (!is_part(path + walk->root_size + 1, &status))
    return gs_error(walk->diags, gs_file_span(walk->diags->arena, path),
                    "this is no part of a batch, so its folder is left alone; choose another with -o");
  if (S_ISDIR(status.st_mode) && !visit_folder(walk, path))
    return false;
  return !walk->removing || gs_same(gs_base_name(path), MANIFEST) || !remove(path) || fail(walk, path, "remove");
}

static bool visit_folder(struct walk *walk, const char *folder) {
  DIR *listing = opendir(folder);
  if (!listing)
    return fail(walk, folder, "list");
  gs_arena *scratch = gs_arena_new(walk->arena);
  bool fine = true;
  for (const struct dirent *entry; fine && (entry = readdir(listing)); gs_arena_reset(scratch))
    if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
      fine = visit(walk, gs_format(scratch, "%s/%s", folder, entry->d_name));
  gs_arena_free(scratch);
  closedir(listing);
  return fine;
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
  struct walk walk = {arena, strlen(folder), .diags = diags};
  return visit_folder(&walk, folder) && (!walk.entries || manifest_is_ours(arena, folder, diags));
}

// The manifest is emptied first and stays, so that a half-removed batch lists no test and is still known as a batch.
bool gs_clear_batch(gs_arena *arena, const char *folder, gs_diags *diags) {
  struct walk walk = {arena, strlen(folder), .removing = true, .diags = diags};
  return gs_can_write_batch(arena, folder, diags) && gs_make_folder(arena, folder, diags) &&
         gs_write_file(gs_format(arena, "%s/" MANIFEST, folder), "", 0, diags) && visit_folder(&walk, folder);
}
