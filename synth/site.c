// Finds the sites of a draft.
#include "synth/site.h"

size_t gs_lead_input(const gs_pattern *pattern) {
  for (size_t i = 0; i < pattern->body.inputs.count; i++) {
    const gs_value *input = &pattern->body.inputs.items[i];
    if (!input->is_const && !input->fill && !gs_pattern_asks(pattern, "fresh", input->name))
      return i;
  }
  return SIZE_MAX;
}

static bool made_by_seed(const gs_slot *slot) { return slot->origin == GS_COMPUTED && slot->owner == GS_SEED; }

static bool is_live_tensor(const gs_slot *slot) {
  const gs_fact *fact = slot->fact;
  if (slot->sealed || fact->kind != GS_TYPE_TENSOR || !fact->ranked || fact->constant ||
      gs_is(fact->dtype, GS_UNDEFINED))
    return false;
  for (size_t i = 0; i < fact->rank; i++)
    if (gs_has_data(fact->dims[i]))
      return false;
  return true;
}

bool gs_can_host(const gs_draft *draft, size_t slot) {
  const gs_slot *host = &draft->slots.items[slot];
  return (made_by_seed(host) || host->first_reader != SIZE_MAX) && is_live_tensor(host);
}

static bool can_replace(const gs_draft *draft, size_t position, size_t slot) {
  const gs_step *reader = &draft->steps.items[position];
  const gs_slot *replaced = &draft->slots.items[slot];
  // A graph input, or an earlier graft's result, belongs to the seed only while a node of the seed reads it.
  return reader->owner == GS_SEED && !reader->frozen && reader->writes.count &&
         !draft->slots.items[reader->writes.items[0]].fact->constant &&
         (made_by_seed(replaced) || replaced->first_reader < position) && is_live_tensor(replaced);
}

gs_sites gs_sites_of(gs_arena *arena, const gs_draft *draft, size_t host, bool alone) {
  const gs_slot *slot = &draft->slots.items[host];
  gs_sites sites = {0};
  if (alone) {
    if (!slot->held && !slot->exported && slot->first_reader != SIZE_MAX &&
        can_replace(draft, slot->first_reader, host))
      GS_PUSH(arena, &sites, (gs_site){host, host, slot->first_reader});
    return sites;
  }
  for (size_t position = slot->ready; position < draft->steps.count; position++)
    GS_EACH (read, draft->steps.items[position].reads)
      if (can_replace(draft, position, *read))
        GS_PUSH(arena, &sites, (gs_site){host, *read, position});
  return sites;
}

bool gs_has_site(const gs_draft *draft) {
  for (size_t position = 0; position < draft->steps.count; position++)
    GS_EACH (read, draft->steps.items[position].reads)
      if (can_replace(draft, position, *read))
        return true;
  return false;
}
