// Schedule primitives and session options, which are definitions in the language (docs/reference/tuning.md).
#pragma once

#include "jobs/tune/hardware.h"
#include "symexec/definition.h"

// Where a primitive applies. Its name starts with that of its place.
typedef enum gs_place {
  GS_AT_OUTER,     // the outermost tiles, fused into one loop
  GS_AT_INNER,     // the innermost loop
  GS_AT_TILE,      // each other loop of the innermost tile
  GS_AT_REDUCTION, // each innermost loop of a reduction
  GS_AT_COPY,      // the innermost loop of each block that fills or drains a cache
  GS_AT_BLOCK,     // the block, after all else
  GS_AT_SESSION,   // no part of a loop nest: an option and its values
  GS_PLACES,
} gs_place;

typedef struct gs_primitive {
  const gs_def *definition;
  gs_place place;
} gs_primitive;

typedef struct gs_primitives {
  const gs_rulebook *rules;
  GS_VEC(gs_primitive) list;
} gs_primitives;

// The target's built-in ones, then those in `paths`, which replace any of the same name.
bool gs_load_primitives(gs_arena *arena, const gs_rulebook *rules, const char *target, const gs_strings *paths,
                        gs_primitives *primitives, gs_diags *diags);

// What a primitive's parameters may name, besides the hardware's fields.
typedef struct gs_nest_facts {
  const gs_hardware *hardware;
  const char *dtype;
  int64_t lanes;
  gs_term outer, depth, height, width; // the trips of the loops at the first four places
  gs_term extent;                      // of a copy's loop
} gs_nest_facts;

// Adds what the primitive requires to the path.
void gs_require_primitive(gs_path *path, const gs_primitives *primitives, const gs_primitive *primitive,
                          const gs_nest_facts *facts);
// The list that the primitive gives for constant facts, released with the arena. NULL when what it requires does not
// hold, or, after a diagnostic, when it is faulty.
json_t *gs_expand_primitive(gs_arena *arena, const gs_primitives *primitives, const gs_primitive *primitive,
                            const gs_nest_facts *facts, gs_diags *diags);
