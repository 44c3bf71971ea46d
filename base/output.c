#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/receipt.h"

static bool refuse(gs_diags *diags, const char *path, const char *reason) {
  return diags && gs_error(diags, gs_file_span(diags->arena, path), "%s; choose another output", reason);
}

// Named outputs

bool gs_is_within(gs_arena *arena, const char *path, const char *place) {
  const char *at = gs_real_path(arena, path);
  while (at && !gs_is_same_file(at, place))
    at = gs_same(at, "/") ? NULL : gs_parent_folder(arena, at);
  return at != NULL;
}

static bool check_not_input(gs_arena *arena, const char *path, const gs_strings *inputs, gs_diags *diags) {
  for (size_t i = 0; inputs && i < inputs->count; i++)
    if (inputs->items[i] && gs_is_within(arena, path, inputs->items[i]))
      return refuse(diags, path, "this is an input of the command, so it is left alone");
  return true;
}

static bool is_database(const char *path) {
  static const char MAGIC[] = "SQLite format 3";
  char head[sizeof MAGIC] = {0};
  int file = open(path, O_RDONLY | O_CLOEXEC);
  bool matches = file >= 0 && read(file, head, sizeof head) > 0 && memcmp(head, MAGIC, sizeof head) == 0;
  if (file >= 0)
    close(file);
  return matches;
}

// The names count even before there is such a file: a campaign is about to make it.
static bool has_name_of_store(const char *path) {
  const char *name = gs_base_name(path);
  return gs_starts_with(name, "campaign.sqlite") || gs_same(name, "manifest.jsonl") ||
         gs_starts_with(name, GS_PRIVATE_PREFIX);
}

bool gs_check_output(gs_arena *arena, const char *path, const gs_strings *inputs, gs_diags *diags) {
  struct stat status;
  bool exists = stat(path, &status) == 0;
  if (exists && S_ISDIR(status.st_mode))
    return refuse(diags, path, "this is a folder, and a file is needed");
  if (exists && !S_ISREG(status.st_mode))
    return true;
  const char *real = gs_real_path(arena, path);
  if (has_name_of_store(path) || (real && has_name_of_store(real)) || is_database(path))
    return refuse(diags, path, "this belongs to a store, so it is left alone");
  return check_not_input(arena, path, inputs, diags);
}

// A child that is being started shares the lock until it is released by name.
static void unlock(void *descriptor) {
  flock(*(int *)descriptor, LOCK_UN);
  close(*(int *)descriptor);
}

static bool lock_folder(gs_arena *arena, const char *folder, bool wait, gs_diags *diags) {
  if (!gs_make_folder(arena, folder, diags))
    return false;
  int *descriptor = GS_NEW(arena, int);
  *descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (*descriptor < 0)
    return gs_file_error(diags, folder, "lock the folder", errno);
  gs_arena_defer(arena, unlock, descriptor);
  // A file system that has no such locks is still of use.
  if (flock(*descriptor, LOCK_EX | (wait ? 0 : LOCK_NB)) == 0 || errno != EWOULDBLOCK)
    return true;
  return diags &&
         gs_error(diags, gs_file_span(diags->arena, folder), "the folder is busy: another command writes to it");
}

bool gs_lock_folder(gs_arena *arena, const char *folder, gs_diags *diags) {
  return lock_folder(arena, folder, false, diags);
}

// Sets of files

typedef enum owner { NOBODY, PROGRAM, USER } owner;

typedef struct move {
  const char *from, *to; // `from` is NULL for a file to remove
} move;

typedef struct update {
  gs_arena *arena;
  const gs_file_set *set;
  gs_receipt before, after;
  gs_map placed; // the relative paths that the new set takes
  GS_VEC(move) moves;
  gs_diags *diags;
} update;

static const char *path_of(const update *update, const char *name) {
  return gs_format(update->arena, "%s/%s", update->set->folder, name);
}

// The program makes no links, so what lies behind one is the user's.
static bool is_diverted(const update *update, const char *name) {
  for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
    struct stat status;
    if (lstat(path_of(update, gs_strndup(update->arena, name, (size_t)(slash - name))), &status) == 0 &&
        !S_ISDIR(status.st_mode))
      return true;
  }
  return false;
}

// `*hash` is 0 unless there is a plain file.
static bool find_owner(const update *update, const char *name, owner *owner, uint64_t *hash) {
  const char *path = path_of(update, name);
  struct stat status;
  *hash = 0;
  if (lstat(path, &status) != 0) {
    *owner = errno == ENOENT && !is_diverted(update, name) ? NOBODY : USER;
    return true;
  }
  bool plain = S_ISREG(status.st_mode) && !is_diverted(update, name);
  if (plain && !gs_hash_file(path, hash, update->diags))
    return false;
  *owner = plain && gs_receipt_has(&update->before, name, *hash) ? PROGRAM : USER;
  return true;
}

static bool refuse_users_file(const update *update, const char *name) {
  return refuse(update->diags, path_of(update, name),
                "this file was edited, or this command did not write it, so it is left alone");
}

static const char *name_beside(gs_arena *arena, const char *name) {
  const char *dot = strrchr(gs_base_name(name), '.');
  dot = dot ? dot : name + strlen(name);
  return gs_format(arena, "%.*s.new%s", (int)(dot - name), name, dot);
}

static bool plan_file(update *update, const char *draft, uint64_t hash, const char *name) {
  const char *path = path_of(update, name);
  owner owner;
  uint64_t present;
  if (!check_not_input(update->arena, path, update->set->inputs, update->diags) ||
      !find_owner(update, name, &owner, &present))
    return false;
  gs_map_set(&update->placed, name, name);
  if (owner != USER || present == hash) {
    gs_receipt_add(&update->after, name, hash);
    if (present != hash)
      GS_PUSH(update->arena, &update->moves, (move){draft, path});
    return true;
  }
  if (!update->set->write_around)
    return refuse_users_file(update, name);
  if (gs_receipt_has(&update->before, name, hash) || is_diverted(update, name)) {
    gs_receipt_add(&update->after, name, hash); // the user's file is an edit of this very text
    return true;
  }
  const char *beside = name_beside(update->arena, name);
  if (update->diags && !gs_receipt_has(&update->before, beside, hash))
    gs_warning(update->diags, gs_file_span(update->diags->arena, path),
               "this file was edited, so it is left alone; the current one is %s", gs_base_name(beside));
  return plan_file(update, draft, hash, beside);
}

static bool plan_removal(update *update, const char *name) {
  if (gs_map_get(&update->placed, name))
    return true;
  gs_map_set(&update->placed, name, name);
  const char *path = path_of(update, name);
  owner owner;
  uint64_t hash;
  if (!find_owner(update, name, &owner, &hash))
    return false;
  if (owner == PROGRAM)
    GS_PUSH(update->arena, &update->moves, (move){NULL, path});
  else if (owner == USER && update->diags)
    gs_warning(update->diags, gs_file_span(update->diags->arena, path),
               "this file is of an earlier result, but it was edited, so it is left alone");
  return owner != PROGRAM || check_not_input(update->arena, path, update->set->inputs, update->diags);
}

static bool plan(update *update, const char *draft) {
  gs_strings files = {0};
  if (!gs_list_files(update->arena, draft, (const char *const[]){"", NULL}, &files, update->diags))
    return false;
  GS_EACH (file, files) {
    uint64_t hash;
    if (!gs_hash_file(*file, &hash, update->diags) || !plan_file(update, *file, hash, *file + strlen(draft) + 1))
      return false;
  }
  GS_EACH (line, update->before.lines.entries)
    if (!plan_removal(update, line->value))
      return false;
  return true;
}

static bool make_move(const update *update, const move *move) {
  const char *parent = gs_parent_folder(update->arena, move->to);
  if (move->from)
    return gs_make_folder(update->arena, parent, update->diags) && gs_move_file(move->from, move->to, update->diags);
  if (unlink(move->to) != 0)
    return gs_file_error(update->diags, move->to, "remove the file", errno);
  while (!gs_is_same_file(parent, update->set->folder) && rmdir(parent) == 0)
    parent = gs_parent_folder(update->arena, parent);
  return true;
}

// While files move, the receipt lists both sets.
static bool carry_out(update *update) {
  size_t listed = update->before.lines.entries.count;
  GS_EACH (line, update->after.lines.entries)
    gs_map_set(&update->before.lines, line->key, line->value);
  size_t both = update->before.lines.entries.count;
  if (both > listed && !gs_receipt_write(&update->before, update->diags))
    return false;
  GS_EACH (move, update->moves)
    if (!make_move(update, move))
      return false;
  return both == update->after.lines.entries.count || gs_receipt_write(&update->after, update->diags);
}

static update begin(gs_arena *arena, const gs_file_set *set, gs_diags *diags) {
  gs_receipt empty = gs_receipt_new(arena, set->folder, set->kind);
  return (update){arena, set, empty, empty, {.arena = arena}, .diags = diags};
}

static void remove_draft(void *draft) { gs_remove_folder(draft); }

bool gs_write_set(gs_arena *arena, const gs_file_set *set, gs_set_writer *write, void *data, gs_diags *diags) {
  update update = begin(arena, set, diags);
  char *draft = gs_format(arena, "%s/" GS_PRIVATE_PREFIX "draft", set->folder);
  gs_arena *held = gs_arena_new(arena);
  bool done = lock_folder(held, set->folder, set->write_around, diags);
  if (done) {
    gs_remove_folder(draft);
    gs_arena_defer(held, remove_draft, draft);
    done = gs_receipt_read(&update.before, diags) && gs_make_folder(arena, draft, diags) && write(data, draft, diags) &&
           plan(&update, draft) && carry_out(&update);
  }
  gs_arena_free(held);
  return done;
}

bool gs_check_set_file(gs_arena *arena, const gs_file_set *set, const char *name, gs_diags *diags) {
  if (gs_file_exists(set->folder) && !gs_is_folder(set->folder))
    return refuse(diags, set->folder, "this is a file, and a folder is needed");
  update update = begin(arena, set, diags);
  owner owner;
  uint64_t hash;
  return check_not_input(arena, path_of(&update, name), set->inputs, diags) && gs_receipt_read(&update.before, diags) &&
         find_owner(&update, name, &owner, &hash) &&
         (owner != USER || set->write_around || refuse_users_file(&update, name));
}
