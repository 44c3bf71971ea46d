#include "cli/sizes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// A dimension's name may hold `=`, so the number is what follows the last one.
static bool read_size(cli *cli, const char *text, gs_size *size) {
  const char *equals = strrchr(text, '=');
  char *end = NULL;
  errno = 0;
  if (equals && equals != text && equals[1] >= '0' && equals[1] <= '9')
    *size = (gs_size){gs_strndup(cli->arena, text, (size_t)(equals - text)), strtoll(equals + 1, &end, 10)};
  if (!end || *end || errno || size->value > GS_MAX_DIM)
    return !cli_usage_error(cli, "--dim needs NAME=SIZE, with a size from 0 to %lld, not '%s'", (long long)GS_MAX_DIM,
                            text);
  return true;
}

bool cli_read_sizes(cli *cli, const gs_strings *texts, const gs_model *model, gs_sizes *sizes) {
  gs_strings names = texts->count ? gs_input_symbols(cli->arena, model) : (gs_strings){0};
  GS_EACH (text, *texts) {
    gs_size size = {0};
    if (!read_size(cli, *text, &size))
      return false;
    if (!gs_contains(&names, size.name))
      return !cli_usage_error(cli, "no input has a dimension '%s'; the symbolic ones are: %s", size.name,
                              names.count ? gs_join(cli->arena, &names, ", ") : "none");
    GS_EACH (earlier, *sizes)
      if (gs_same(earlier->name, size.name) && earlier->value != size.value)
        return !cli_usage_error(cli, "--dim gives '%s' two sizes", size.name);
    GS_PUSH(cli->arena, sizes, size);
  }
  return true;
}
