// The order in which hosts, sites and adapters are tried.
#include "synth/place.h"

#include "synth/values.h"

enum {
  HOSTS_TO_TRY = 2,
  SITES_TO_TRY = 3,
  ENOUGH_VALUES = 4,
  ALWAYS_SMALL = 1 << 14, // elements; a larger tensor must be in proportion to the host
};
static const double CHANCE_OF_OWN_SITE = 0.75, CHANCE_OF_ALL_READERS = 0.8, CHANCE_OF_ANY_HOST = 0.1;

static const gs_fact *fact_at(const gs_placing *placing, size_t slot) { return placing->draft->slots.items[slot].fact; }

// The adapters that a host of that type would need at the least.
static unsigned distance(const gs_workshop *shop, gs_fit *fit, const gs_fact *host) {
  return (host->rank != fit->lead->rank) + !gs_fit_takes(shop, fit, (gs_dtype)host->dtype.value);
}

// A subgraph starts with a copy of the host's maker, which reads all that the original does.
static bool maker_can_be_copied(const gs_draft *draft, const gs_slot *host) {
  const gs_step *maker = host->origin == GS_COMPUTED ? &draft->steps.items[host->ready - 1] : NULL;
  if (!maker || maker->owner != GS_SEED || maker->frozen || maker->writes.count != 1)
    return false;
  GS_EACH (read, maker->reads)
    if (draft->slots.items[*read].sealed)
      return false;
  return true;
}

// Many passes leave the reader of a graph input alone, and a handful of values shows little. Such tensors are hosts
// only now and then.
static bool is_welcome(const gs_placing *placing, size_t slot, bool any) {
  const gs_slot *host = &placing->draft->slots.items[slot];
  if (!gs_can_host(placing->draft, slot) || (!any && host->variety < ENOUGH_VALUES))
    return false;
  if (placing->enclosure == GS_IN_IF || placing->enclosure == GS_IN_LOOP)
    return maker_can_be_copied(placing->draft, host);
  return any || placing->fit->near_miss || host->origin == GS_COMPUTED;
}

static bool is_in_region(const gs_placing *placing, size_t slot) {
  const gs_draft *draft = placing->draft;
  if (placing->region == GS_AFTER_GRAFT)
    return draft->grafts.count && draft->grafts.items[draft->grafts.count - 1].result == slot;
  return (2 * draft->slots.items[slot].ready <= draft->steps.count) == (placing->region == GS_FIRST_HALF);
}

static void put_region_first(const gs_placing *placing, gs_slot_ids hosts) {
  size_t *next = hosts.items;
  GS_EACH (host, hosts)
    if (is_in_region(placing, *host)) {
      size_t other = *next;
      *next++ = *host;
      *host = other;
    }
}

// In random order; with `exact`, only those of the right rank and dtype, else the closest there are.
static gs_slot_ids hosts_for(const gs_workshop *shop, const gs_placing *placing, bool exact) {
  gs_slot_ids hosts = {0};
  unsigned best = exact ? 0 : UINT32_MAX;
  bool any = gs_random_chance(shop->random, CHANCE_OF_ANY_HOST);
  for (size_t slot = 0; slot < placing->draft->slots.count; slot++) {
    const gs_fact *fact = fact_at(placing, slot);
    if ((exact && fact->rank != placing->fit->lead->rank) || !is_welcome(placing, slot, any))
      continue;
    unsigned away = distance(shop, placing->fit, fact);
    if (away < best)
      hosts.count = 0;
    if (away <= best) {
      best = away;
      GS_PUSH(shop->arena, &hosts, slot);
    }
  }
  gs_random_shuffle(shop->random, hosts.items, hosts.count, sizeof *hosts.items);
  if (placing->region != GS_ANY_REGION)
    put_region_first(placing, hosts);
  return hosts;
}

static bool has_single_use_lead(const gs_pattern *pattern) {
  return gs_pattern_asks(pattern, "single_use", pattern->body.inputs.items[gs_lead_input(pattern)].name);
}

// In random order, but mostly with one first at which the graft simply sits between the host and its readers.
static gs_sites sites_for(const gs_workshop *shop, const gs_placing *placing, size_t host) {
  bool alone = has_single_use_lead(placing->fit->pattern);
  gs_sites all = gs_sites_of(shop->arena, placing->draft, host, alone), sites = {all.items};
  GS_EACH (site, all)
    if (placing->enclosure == GS_IN_GRAPH || (!alone && gs_passes_on(placing->draft, *site)))
      sites.items[sites.count++] = *site;
  gs_random_shuffle(shop->random, sites.items, sites.count, sizeof *sites.items);
  if (!gs_random_chance(shop->random, CHANCE_OF_OWN_SITE))
    return sites;
  bool earliest = gs_random_chance(shop->random, CHANCE_OF_ALL_READERS);
  gs_site *own = NULL;
  GS_EACH (site, sites)
    if (site->replaced == host && (!own || (earliest && site->position < own->position)))
      own = site;
  if (own) {
    gs_site first = *own;
    *own = sites.items[0];
    sites.items[0] = first;
  }
  return sites;
}

static size_t size_limit(const gs_placing *placing, gs_site site) {
  size_t host = gs_fact_size(fact_at(placing, site.host)), replaced = gs_fact_size(fact_at(placing, site.replaced));
  size_t limit = 2 * (host > replaced ? host : replaced);
  return limit > ALWAYS_SMALL ? limit : ALWAYS_SMALL;
}

static bool has_varied_output(const gs_draft *draft) {
  GS_EACH (output, draft->outputs)
    if (draft->slots.items[*output].variety >= ENOUGH_VALUES)
      return true;
  return false;
}

static const char *next_prefix(const gs_workshop *shop, const gs_placing *placing) {
  return gs_format(shop->arena, "g%zu_", placing->seed->first_prefix + placing->draft->grafts.count);
}

static bool splice(const gs_workshop *shop, const gs_placing *placing, gs_splice splice, gs_draft *grafted) {
  splice.fit = placing->fit;
  splice.prefix = next_prefix(shop, placing);
  splice.size_limit = size_limit(placing, splice.site);
  splice.enclosure = placing->enclosure;
  if (!gs_splice_instance(shop, placing->draft, &splice, grafted))
    return false;
  bool riskier = grafted->risk / GS_RISK_OF_NAN > placing->draft->risk / GS_RISK_OF_NAN;
  if ((!riskier && has_varied_output(grafted)) || !*placing->scruples)
    return true;
  --*placing->scruples;
  return false;
}

// Takes the latest instance as it is, if the seed can do with the type of its result.
static bool place_as_drawn(const gs_workshop *shop, const gs_placing *placing, gs_sites sites, bool may_adapt,
                           gs_draft *grafted) {
  gs_form result = gs_form_of(shop->arena, placing->fit->result, placing->fit->witness);
  size_t tried = 0;
  GS_EACH (site, sites) {
    bool same_dtype = fact_at(placing, site->replaced)->dtype.value == result.dtype;
    if (placing->enclosure != GS_IN_GRAPH || tried == SITES_TO_TRY)
      return false;
    if (!same_dtype && site != sites.items)
      continue;
    tried++;
    if (gs_form_size(result) <= size_limit(placing, *site) && gs_site_accepts(shop, placing->draft, *site, result))
      return splice(shop, placing, (gs_splice){.site = *site, .may_adapt = may_adapt, .changes_type = true}, grafted);
  }
  return false;
}

// Solves for a result that can be made into the replaced tensor over `out`.
static bool place_linked(const gs_workshop *shop, const gs_placing *placing, gs_sites sites, gs_link in, gs_link out,
                         bool may_adapt, gs_draft *grafted) {
  const gs_fact *tried[SITES_TO_TRY];
  size_t count = 0;
  GS_EACH (site, sites) {
    const gs_fact *replaced = fact_at(placing, site->replaced);
    bool is_new = !gs_is(gs_linked(placing->fit->path, placing->fit->result, replaced, out), 0);
    for (size_t i = 0; i < count; i++)
      is_new &= !gs_same_form(tried[i], replaced);
    if (!is_new)
      continue;
    if (gs_solve_fit(shop, placing->fit, fact_at(placing, site->host), in, replaced, out))
      return splice(shop, placing, (gs_splice){.site = *site, .may_adapt = may_adapt}, grafted);
    tried[count++] = replaced;
    if (count == SITES_TO_TRY)
      break;
  }
  return false;
}

// Keeping the replaced tensor's type comes second, since it leaves only square weights and symmetric shapes.
bool gs_place_by_reuse(const gs_workshop *shop, const gs_placing *placing, gs_draft *grafted) {
  gs_slot_ids hosts = hosts_for(shop, placing, true);
  gs_link direct = gs_links[0];
  size_t tried = 0;
  GS_EACH (host, hosts) {
    gs_sites sites = sites_for(shop, placing, *host);
    if (!sites.count)
      continue;
    if (gs_solve_fit(shop, placing->fit, fact_at(placing, *host), direct, NULL, direct) &&
        (place_as_drawn(shop, placing, sites, false, grafted) ||
         place_linked(shop, placing, sites, direct, direct, false, grafted)))
      return true;
    if (++tried == HOSTS_TO_TRY)
      break;
  }
  return false;
}

static bool adapt_host(const gs_workshop *shop, const gs_placing *placing, size_t host, gs_sites sites,
                       gs_draft *grafted) {
  const gs_fact *fact = fact_at(placing, host);
  bool casts = !gs_fit_takes(shop, placing->fit, (gs_dtype)fact->dtype.value);
  for (const gs_link *in = gs_links; in < gs_links + GS_LINK_COUNT; in++) {
    if (in->cast != casts || !gs_solve_fit(shop, placing->fit, fact, *in, NULL, *in))
      continue;
    if (place_as_drawn(shop, placing, sites, true, grafted))
      return true;
    for (const gs_link *out = gs_links; out < gs_links + GS_LINK_COUNT; out++)
      if (place_linked(shop, placing, sites, *in, *out, true, grafted))
        return true;
    break;
  }
  return false;
}

bool gs_place_with_adapters(const gs_workshop *shop, const gs_placing *placing, gs_draft *grafted) {
  gs_slot_ids hosts = hosts_for(shop, placing, false);
  GS_EACH (host, hosts) {
    gs_sites sites = sites_for(shop, placing, *host);
    if (sites.count)
      return adapt_host(shop, placing, *host, sites, grafted);
  }
  return false;
}

// Returns the slot of its output.
static size_t add_identity(gs_arena *arena, gs_draft *draft, size_t read, const char *output) {
  const char *input = draft->slots.items[read].name;
  gs_graph *graph = GS_NEW(arena, gs_graph);
  GS_PUSH(arena, &graph->nodes, gs_node_new(arena, "Identity", &input, 1, output));
  gs_names names = {.arena = arena};
  gs_name_slot(&names, input, read);
  gs_insert_graph(arena, draft, graph, draft->steps.count, GS_SEED, &names, NULL);
  return gs_named_slot(&names, output);
}

// Adds an input, and an Identity that makes it an output. They count as the seed's, so that later grafts go there too.
// A graft that is `enclosed` takes the node that makes its host along, so it gets one.
static gs_site add_site(const gs_workshop *shop, gs_draft *draft, gs_form form, const char *prefix, bool enclosed) {
  gs_arena *arena = shop->arena;
  gs_value input = {.name = gs_format(arena, "%s_in", prefix),
                    .type = gs_tensor_type(arena, form.dtype, form.dims, form.rank)};
  gs_exec exec = {.path = gs_path_new(arena, NULL), .rules = shop->rules, .ranges = true, .symbols.arena = arena};
  size_t host = gs_add_input(shop, draft, &input, gs_input_fact(&exec, &input), GS_SEED);
  if (enclosed)
    host = add_identity(arena, draft, host, gs_format(arena, "%s_made", prefix));
  size_t position = draft->steps.count;
  gs_export_slot(arena, draft, add_identity(arena, draft, host, gs_format(arena, "%s_out", prefix)));
  return (gs_site){host, host, position};
}

bool gs_place_apart(const gs_workshop *shop, const gs_placing *placing, gs_draft *grafted) {
  gs_form lead = gs_form_of(shop->arena, placing->fit->lead, placing->fit->witness);
  if (!gs_is_exchangeable_dtype(lead.dtype) || gs_form_size(lead) > ALWAYS_SMALL)
    return false;
  bool enclosed = placing->enclosure != GS_IN_GRAPH && !has_single_use_lead(placing->fit->pattern);
  gs_draft wider = gs_copy_draft(shop->arena, placing->draft);
  gs_site site = add_site(shop, &wider, lead, next_prefix(shop, placing), enclosed);
  if (!gs_prove_draft(shop, &wider, NULL))
    return false;
  gs_index_draft(&wider);
  gs_placing there = *placing;
  there.draft = &wider;
  there.enclosure = enclosed ? placing->enclosure : GS_IN_GRAPH;
  return splice(shop, &there, (gs_splice){.site = site, .may_adapt = true, .changes_type = !enclosed}, grafted);
}
