// A part of a specimen as a model of its own, and the search for the smallest part that a pass still changes.
//
// Where a cut severs a tensor from its maker or its readers, a neutral node takes their place. So a node that a pass
// needs only as *some* neighbour is not kept, and two occurrences of one fusion give the same cut.
#pragma once

#include "jobs/mine/specimen.h"

// Functions that change a cut give it new arrays, so a copy of the struct stays as it was.
typedef struct gs_cut {
  const gs_specimen *specimen;
  gs_node_ids nodes;     // ascending
  gs_node_ids skipped;   // not among `nodes`: their readers read their input instead
  gs_strings bare;       // severed tensors that get no neutral node
  size_t constant_limit; // a constant of more elements enters the cut as an input
  bool joined;           // its first result is combined with a new input
} gs_cut;

// The nodes from `first` up to, but not including, `end`; except those that a compiler would fold into a constant over
// the limit.
gs_cut gs_cut_range(gs_arena *arena, const gs_specimen *specimen, size_t first, size_t end, size_t constant_limit);
bool gs_has_node(const gs_node_ids *nodes, size_t node);
// Copies of its nodes, rewired around those that are skipped.
gs_nodes gs_cut_nodes(gs_arena *arena, const gs_cut *cut);
// Whether its nodes hang together, by tensors that one makes and another reads, or that both read.
bool gs_cut_is_connected(gs_arena *arena, const gs_cut *cut);
// The cut as a test for compiling alone. `severed` (may be NULL) gets the tensors that have a neutral node.
gs_test gs_cut_test(gs_arena *arena, const gs_probe *probe, const gs_cut *cut, gs_strings *severed);
// The same for a pattern: sizes are fixed, a constant over the limit is a `const` input, an input that holds sizes
// has them as an initializer of its name, and the first output has no neutral node, since a seed will read it.
gs_model *gs_cut_body(gs_arena *arena, const gs_probe *probe, const gs_cut *cut);
bool gs_cut_fires(gs_probe *probe, const gs_cut *cut, const gs_aim *aim);

// Each of these takes a cut that fires, and leaves one that does.

// Drops nodes until no single one can go.
void gs_shrink_cut(gs_probe *probe, gs_cut *cut, const gs_aim *aim);
// Skips the nodes that keep their input's type and only lie between those that matter.
void gs_skip_nodes(gs_probe *probe, gs_cut *cut, const gs_aim *aim);
// Adds readers until the cut has an input that is no constant, which a graft needs; if the model has none, joins it to
// a new one. False if the pass then misses.
bool gs_anchor_cut(gs_probe *probe, gs_cut *cut, const gs_aim *aim);
// Does without every neutral node that the pass does not need.
void gs_bare_cut(gs_probe *probe, gs_cut *cut, const gs_aim *aim);
// Puts a real neighbour in the place of each neutral node, where the pass still fires then.
void gs_surround_cut(gs_probe *probe, gs_cut *cut, const gs_aim *aim);
// The input that the node passes on with its type unchanged, or NULL.
const char *gs_passed_input(const gs_specimen *specimen, size_t node);
