// All of libgraftsmith's interface. Compile with `pkg-config --cflags --libs graftsmith`; see examples/print_types.c.
#pragma once

#include "frontend/frontend.h"
#include "frontend/limits.h"
#include "ir/file.h"
#include "ir/json.h"
#include "ir/version.h"
#include "runner/triage.h"
#include "runner/worker.h"
#include "symexec/rulebook.h"
#include "synth/generator.h"
#include "verify/verify.h"
