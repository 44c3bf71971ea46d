#include "base/receipt.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

#define LINE_FORMAT "%016" PRIx64 " %s"

enum { NAME_AT = 17, BLOCK = 1 << 14 };

gs_receipt gs_receipt_new(gs_arena *arena, const char *folder, const char *kind) {
  return (gs_receipt){gs_format(arena, "%s/" GS_PRIVATE_PREFIX "%s", folder, kind), {.arena = arena}};
}

bool gs_receipt_read(gs_receipt *receipt, gs_diags *diags) {
  if (!gs_file_exists(receipt->path))
    return true;
  gs_arena *arena = receipt->lines.arena;
  const gs_source *file = gs_read_file(arena, receipt->path, INT32_MAX, diags);
  if (!file)
    return false;
  char *rest = gs_strdup(arena, file->text);
  for (const char *line; (line = strtok_r(rest, "\r\n", &rest));)
    if (strlen(line) > NAME_AT && gs_stays_inside(line + NAME_AT))
      gs_map_set(&receipt->lines, line, line + NAME_AT);
  return true;
}

bool gs_receipt_write(const gs_receipt *receipt, gs_diags *diags) {
  gs_text text = {.arena = receipt->lines.arena};
  GS_EACH (line, receipt->lines.entries)
    gs_putf(&text, "%s\n", line->key);
  const char *draft = gs_format(text.arena, "%s.part", receipt->path);
  if (text.size)
    return gs_write_file(draft, text.data, text.size, diags) && gs_move_file(draft, receipt->path, diags);
  return unlink(receipt->path) == 0 || errno == ENOENT || gs_file_error(diags, receipt->path, "remove the file", errno);
}

const char *gs_receipt_line(gs_arena *arena, const char *name, uint64_t hash) {
  return gs_format(arena, LINE_FORMAT, hash, name);
}

void gs_receipt_add(gs_receipt *receipt, const char *name, uint64_t hash) {
  const char *line = gs_receipt_line(receipt->lines.arena, name, hash);
  gs_map_set(&receipt->lines, line, line + NAME_AT);
}

bool gs_receipt_has(const gs_receipt *receipt, const char *name, uint64_t hash) {
  char line[NAME_AT + PATH_MAX];
  snprintf(line, sizeof line, LINE_FORMAT, hash, name);
  return gs_map_get(&receipt->lines, line) != NULL;
}

bool gs_hash_file(const char *path, uint64_t *hash, gs_diags *diags) {
  FILE *file = fopen(path, "rbe");
  if (!file)
    return gs_file_error(diags, path, "read the file", errno);
  char block[BLOCK];
  *hash = 0;
  while (!feof(file) && !ferror(file))
    *hash = gs_hash_mix(*hash, gs_hash_bytes(block, fread(block, 1, sizeof block, file)));
  int cause = ferror(file) ? errno : 0;
  fclose(file);
  return !cause || gs_file_error(diags, path, "read the file", cause);
}
