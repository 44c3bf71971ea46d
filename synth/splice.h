// Puts one instance of a pattern into a draft.
#pragma once

#include "synth/fit.h"
#include "synth/site.h"

typedef struct gs_splice {
  const gs_fit *fit; // its latest instance is taken
  gs_site site;
  const char *prefix;
  bool may_adapt;
  bool changes_type; // the result goes to the seed as it is, whatever the type of the tensor that it replaces
  gs_enclosure enclosure;
  size_t size_limit; // elements in any tensor that is new or has changed
} gs_splice;

// Whether the draft's settings and imports allow the pattern's.
bool gs_draft_allows(const gs_draft *draft, const gs_pattern *pattern);
// Whether a wrong value in what the step reads is likely to show in what it makes.
bool gs_passes_on(const gs_draft *draft, gs_site site);
// Whether the rest of the draft is still proved when a tensor of that type takes the replaced one's place.
bool gs_site_accepts(const gs_workshop *shop, const gs_draft *draft, gs_site site, gs_form form);
// Makes `grafted`, a proved copy of the draft with the instance in it. False if it cannot be proved.
bool gs_splice_instance(const gs_workshop *shop, const gs_draft *draft, const gs_splice *splice, gs_draft *grafted);
