// All of libgraftsmith's interface. Compile with `pkg-config --cflags --libs graftsmith`; see examples/print_types.c.
#pragma once

#include "base/file.h"
#include "base/json.h"
#include "base/version.h"
#include "frontend/frontend.h"
#include "frontend/limits.h"
#include "symexec/rulebook.h"
#include "synth/generator.h"
#include "triage/triage.h"
#include "verify/verify.h"
#include "worker/worker.h"
