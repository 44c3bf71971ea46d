#include "worker/sanitizer/loaded.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

enum { TABLE_LIMIT = 1 << 28 };

gs_strings gs_loaded_objects(gs_arena *arena, pid_t pid) {
  gs_strings paths = {0};
  FILE *maps = fopen(gs_format(arena, "/proc/%d/maps", (int)pid), "re");
  if (!maps)
    return paths;
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
    const char *path = strchr(line, '/');
    if (path && strstr(line, " r-xp "))
      GS_PUSH(arena, &paths, gs_strndup(arena, path, strcspn(path, "\n")));
  }
  free(line);
  fclose(maps);
  return paths;
}

// With a NUL after it. NULL unless all of it is there.
static void *read_part(gs_arena *arena, int file, uint64_t offset, uint64_t size) {
  char *part = size < TABLE_LIMIT ? GS_ARRAY(arena, char, size + 1) : NULL;
  return part && pread(file, part, size, (off_t)offset) == (ssize_t)size ? part : NULL;
}

static bool table_has(gs_arena *arena, int file, const Elf64_Shdr *table, const Elf64_Shdr *strings, const char *prefix,
                      bool or_defines) {
  const Elf64_Sym *symbols = read_part(arena, file, table->sh_offset, table->sh_size);
  const char *names = read_part(arena, file, strings->sh_offset, strings->sh_size);
  for (size_t i = 0; symbols && names && i < table->sh_size / sizeof *symbols; i++) {
    // A weak reference only asks whether the runtime is there.
    bool counts = symbols[i].st_shndx == SHN_UNDEF ? ELF64_ST_BIND(symbols[i].st_info) != STB_WEAK : or_defines;
    if (counts && symbols[i].st_name < strings->sh_size && gs_starts_with(names + symbols[i].st_name, prefix))
      return true;
  }
  return false;
}

bool gs_object_needs(gs_arena *arena, const char *path, const char *prefix, bool or_defines) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  gs_arena *scratch = gs_arena_new(arena);
  const Elf64_Ehdr *head = read_part(scratch, file, 0, sizeof *head);
  bool is_elf = head && memcmp(head->e_ident, ELFMAG, SELFMAG) == 0 && head->e_ident[EI_CLASS] == ELFCLASS64;
  const Elf64_Shdr *sections =
      is_elf ? read_part(scratch, file, head->e_shoff, head->e_shnum * sizeof *sections) : NULL;
  bool needs = false;
  for (size_t i = 0; sections && i < head->e_shnum; i++)
    if (sections[i].sh_type == SHT_DYNSYM && sections[i].sh_link < head->e_shnum)
      needs |= table_has(scratch, file, &sections[i], &sections[sections[i].sh_link], prefix, or_defines);
  gs_arena_free(scratch);
  close(file);
  return needs;
}
