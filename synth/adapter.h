// The nodes that turn a tensor of one type into one of another.
#pragma once

#include "synth/draft.h"

typedef enum gs_relation {
  GS_SAME_SHAPE,
  GS_SAME_SIZE,  // a Reshape or a Transpose will do
  GS_NO_LARGER,  // a Slice
  GS_NO_SMALLER, // a Pad or an Expand
  GS_SAME_RANK,  // a Slice and a Pad
  GS_ANY_SHAPE,  // a Slice or a Pad between two Reshapes
} gs_relation;

// How two types may differ.
typedef struct gs_link {
  gs_relation shapes;
  bool cast;
  unsigned cost; // the adapters that this takes at most, unless a tensor is empty
} gs_link;

// Cheapest first: the first needs no adapter, and the last joins any two tensors.
#define GS_LINK_COUNT 12
extern const gs_link gs_links[GS_LINK_COUNT];

// The condition that `to` can be made from `from` over that link.
gs_term gs_linked(gs_path *path, const gs_fact *from, const gs_fact *to, gs_link link);

// A row of adapters being appended to a graph.
typedef struct gs_chain {
  gs_arena *arena;
  gs_graph *graph;
  int64_t opset;
  const char *prefix; // of the names that it makes up
  gs_strings *names;  // gets the nodes' names
  const char *tensor; // the end of the row
  gs_form form;       // and its type
} gs_chain;

// Appends the shortest row found that ends in that type.
void gs_adapt(gs_chain *chain, gs_form to);
void gs_clip(gs_chain *chain, double low, double high);
