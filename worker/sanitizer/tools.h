// The sanitizers that Graftsmith knows, and how each is put around a worker.
#pragma once

#include "worker/service/service.h"

typedef enum gs_tool_style {
  GS_PRELOADED, // a runtime in the worker's process, which checks the code that was built for it
  GS_EMULATOR,  // runs the worker, and checks all of its code
  GS_ON_DEVICE, // starts the worker, and reports from another process, in its own time
} gs_tool_style;

typedef struct gs_tool gs_tool;

// What is being set up.
typedef struct gs_tool_setup {
  gs_arena *arena;
  const gs_tool *tool;
  const gs_sanitizer_options *options;
  gs_strings checks;  // those after the colon of its name
  const char *report; // the tool writes to this path, or to this path with ".PID"
  gs_strings launcher, environment;
  gs_diags *diags;
} gs_tool_setup;

struct gs_tool {
  const char *name;
  gs_tool_style style;
  gs_reading (*read)(gs_arena *arena, const char *text);
  bool (*set_up)(gs_tool_setup *setup);
  double slowdown;   // by which the worker's own time limit is multiplied
  const char *proof; // of checking: a symbol that instrumented code needs, or the library that an emulator loads
  const char *build; // the compiler's flag
  const char *variable;
};

// By the name of --sanitizer, with or without its checks. NULL, with a diagnostic, if there is none.
const gs_tool *gs_find_tool(gs_arena *arena, const char *name, gs_diags *diags);
// Puts the tool around the service's command. False, with a diagnostic, when it is not installed.
bool gs_install_tool(gs_arena *arena, const gs_tool *tool, const gs_sanitizer_options *options, const char *report,
                     gs_service *service, gs_diags *diags);
