#include "cli/inputs.h"

#include "base/file.h"

// What cannot be listed is reported when it is loaded.
gs_strings cli_generator_inputs(cli *cli, const cli_generator_flags *flags) {
  static const char *const extensions[] = {".onnx", ".gs", ".onnxtxt", NULL};
  const gs_strings *lists[] = {&flags->patterns, &flags->corpus, &flags->proof.rules, &flags->worker.custom_ops};
  gs_strings files = {0};
  for (size_t i = 0; i < GS_COUNT(lists); i++)
    GS_EACH (path, *lists[i])
      gs_list_files(cli->arena, *path, extensions, &files, NULL);
  if (gs_has_extension(flags->worker.target, ".py"))
    GS_PUSH(cli->arena, &files, flags->worker.target);
  return files;
}
