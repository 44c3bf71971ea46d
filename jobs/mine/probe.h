// Asks the target whether a pass changes a model. Every step of mining is confirmed this way.
#pragma once

#include "verify/verify.h"
#include "worker/worker.h"

typedef struct gs_probe {
  gs_verifier verifier; // with the target's support
  const gs_target *target;
  gs_worker *worker;
  gs_arena *scratch;  // for a model that is built only to be compiled; its user resets it
  uint64_t questions; // models given to the worker
  uint64_t spoilt;    // a bit for each of the target's stand-ins that a pass has turned out to care for
} gs_probe;

// A pass, and the settings under which it is to fire.
typedef struct gs_aim {
  const char *pass;
  gs_settings config;
} gs_aim;

// Compiles the test with that config, and reports the passes among `only`, or if that is empty any. With `every_pass`,
// also those that are costly to detect.
gs_outcome gs_probe_passes(gs_arena *arena, gs_probe *probe, const gs_test *test, gs_settings config, gs_strings only,
                           bool every_pass);
// Whether the test compiles, and the pass changes it. It allocates in the probe's scratch arena.
bool gs_probe_fires(gs_probe *probe, const gs_test *test, const gs_aim *aim);
// Makes a node that no pass cares for and that keeps the type. False if the target has none for that dtype and opset.
bool gs_neutral_node(gs_arena *arena, const gs_probe *probe, gs_dtype dtype, int64_t opset, const char *input,
                     const char *output, gs_node *node);
// Has gs_neutral_node avoid the operator that it now gives for floats. False, and no change, if there is no other.
bool gs_spoil_stand_in(gs_arena *arena, gs_probe *probe, int64_t opset);
// The same as gs_neutral_node, for a node that combines two tensors of one type.
bool gs_joining_node(gs_arena *arena, const gs_probe *probe, gs_dtype dtype, int64_t opset, const char *const inputs[2],
                     const char *output, gs_node *node);
