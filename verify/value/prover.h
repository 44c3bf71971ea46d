// Proves wires equal. Private to this folder.
#pragma once

#include "verify/value/refuter.h"

typedef struct gs_wire_prover {
  gs_net *net;
  gs_refuter *refuter; // is given the inputs that Z3 suggests
  gs_poly_solver *solver;
  double effort;
  uint64_t steps;       // left for all pieces
  uint64_t table_steps; // that one piece may take besides, to read the constants
  uint64_t steps_taken;
  unsigned mismatches; // how often weights were seen to differ
  // What the proofs so far rest on.
  bool over_reals, rounded, large_sizes, partial, may_stop;
  const char *why;           // the latest piece was not proved; NULL if it was too large to try
  const gs_wire *first_open; // the earliest of the second model that is not proved equal to its namesake
} gs_wire_prover;

typedef struct gs_piece {
  gs_wire *first, *second; // the second must be defined wherever the first is
  bool both_ways;          // and the other way round
  bool is_output;          // it is worth more work
} gs_piece;

// piece.c
// Follows the formulas of both back to wires that they share, and compares the terms.
bool gs_prove_piece(gs_wire_prover *prover, gs_piece piece);
// The condition that the two have the same type.
gs_term gs_typed_alike(const gs_net *net, const gs_wire *a, const gs_wire *b);
// Whether the first model's being valid implies the condition. If not, `witness` (may be NULL) gets sizes that break
// it.
gs_answer gs_may_break(const gs_net *net, gs_term condition, int64_t **witness);

// sweep.c
// Each goes through the steps in order, and joins every wire that it can prove equal to an earlier one. They guess
// which to try: wires of one name, or those that agree in a run.
void gs_join_namesakes(gs_wire_prover *prover);
void gs_join_agreeing(gs_wire_prover *prover);
