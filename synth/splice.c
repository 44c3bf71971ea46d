// Renames an instance, binds its inputs, adds adapters, and makes sure that its result reaches an output.
//
// The pattern's names get the graft's prefix, "g0_". Names made up here continue with another underscore.
#include "synth/splice.h"

#include <math.h>

#include "synth/values.h"

enum { TUNING_TRIES = 24 };
static const double CHANCE_TO_BIND = 0.7, CHANCE_TO_PROBE = 0.25;

struct splicer {
  const gs_workshop *shop;
  gs_arena *arena;
  const gs_splice *splice;
  const gs_pattern *pattern;
  gs_draft *draft;
  unsigned owner;
  gs_placed placed;
  gs_graph *fragment; // what is inserted: adapters and the pattern's nodes
  gs_map renamed;     // the pattern's inputs that are bound, to the tensors' names
  gs_names names;
  gs_map promises; // tensor name to gs_fact
  gs_exec exec;    // reads the inputs' declarations
};

bool gs_draft_allows(const gs_draft *draft, const gs_pattern *pattern) {
  GS_EACH (wanted, pattern->config)
    GS_EACH (set, draft->config)
      if (gs_same(wanted->key, set->key) && !gs_same(wanted->value, set->value))
        return false;
  GS_EACH (import, pattern->imports) {
    int64_t version = gs_opset_version(&draft->opsets, import->domain);
    if (version && version != import->version)
      return false;
  }
  return true;
}

bool gs_passes_on(const gs_draft *draft, gs_site site) {
  const gs_step *reader = &draft->steps.items[site.position];
  const gs_slot *made = &draft->slots.items[reader->writes.items[0]];
  const gs_fact *read = draft->slots.items[site.replaced].fact;
  return !made->sealed && gs_is_exchangeable(made->fact) && gs_same_term(made->fact->dtype, read->dtype) &&
         gs_fact_size(made->fact) >= gs_fact_size(read) && made->fact->low < made->fact->high;
}

bool gs_site_accepts(const gs_workshop *shop, const gs_draft *draft, gs_site site, gs_form form) {
  const gs_fact *replaced = draft->slots.items[site.replaced].fact;
  gs_fact *fact = gs_concrete_fact(gs_path_new(shop->arena, NULL), form.dtype, form.dims, form.rank);
  if (gs_same_form(fact, replaced))
    return true;
  fact->low = replaced->low;
  fact->high = replaced->high;
  gs_draft trial = gs_copy_draft(shop->arena, draft);
  size_t stand_in = gs_add_slot(shop->arena, &trial, (gs_slot){.name = "g__stand_in", .fact = fact, .origin = GS_FED});
  gs_redirect_slot(shop->arena, &trial, site.position, false, site.replaced, stand_in);
  return gs_prove_draft(shop, &trial, NULL);
}

static const char *prefixed(const struct splicer *splicer, const char *name) {
  gs_text text = {.arena = splicer->arena};
  gs_put(&text, splicer->splice->prefix);
  gs_put(&text, name);
  return text.data;
}

static const char *new_name(const struct splicer *splicer, const char *name) {
  const char *bound = *name ? gs_map_get(&splicer->renamed, name) : name;
  return bound ? bound : prefixed(splicer, name);
}

static void rename_nodes(struct splicer *splicer, gs_nodes *nodes, const char *function);

static void rename_subgraph(struct splicer *splicer, gs_graph *graph, const char *function) {
  gs_values *declared[] = {&graph->inputs, &graph->outputs, &graph->value_infos};
  for (size_t i = 0; i < GS_COUNT(declared) && !function; i++)
    GS_EACH (value, *declared[i])
      value->name = new_name(splicer, value->name);
  GS_EACH (tensor, graph->initializers)
    tensor->name = function ? tensor->name : new_name(splicer, tensor->name);
  rename_nodes(splicer, &graph->nodes, function);
}

// A node is named after its first output. The tensors of a function keep their names, which are its own.
static void rename_nodes(struct splicer *splicer, gs_nodes *nodes, const char *function) {
  GS_EACH (node, *nodes) {
    node->name = NULL;
    GS_EACH (input, node->inputs)
      *input = function ? *input : new_name(splicer, *input);
    GS_EACH (output, node->outputs) {
      *output = function ? *output : new_name(splicer, *output);
      if (!node->name && **output)
        node->name = function ? gs_format(splicer->arena, "%s_%s", function, *output) : *output;
    }
    if (node->name)
      GS_PUSH(splicer->arena, &splicer->placed.record.nodes, node->name);
    if (gs_find_function(&splicer->pattern->functions, node))
      node->op = prefixed(splicer, node->op);
    GS_EACH (attr, node->attrs)
      GS_EACH (graph, attr->graphs)
        rename_subgraph(splicer, *graph, function);
  }
}

static bool add_imports(struct splicer *splicer) {
  gs_arena *arena = splicer->arena;
  gs_draft *draft = splicer->draft;
  gs_opsets opsets = gs_pattern_opsets(arena, splicer->pattern, splicer->splice->fit->opset);
  GS_EACH (opset, opsets) {
    int64_t version = gs_opset_version(&draft->opsets, opset->domain);
    if (version && version != opset->version)
      return false;
    gs_set_opset(arena, &draft->opsets, opset->domain, opset->version);
  }
  GS_EACH (original, splicer->pattern->functions) {
    gs_function function = *original;
    function.opsets = opsets;
    function.body = gs_copy_graph(arena, &original->body);
    function.body.name = prefixed(splicer, original->body.name);
    rename_nodes(splicer, &function.body.nodes, function.body.name);
    GS_PUSH(arena, &draft->functions, function);
  }
  GS_EACH (wanted, splicer->pattern->config) {
    bool present = false;
    GS_EACH (set, draft->config)
      present |= gs_same(wanted->key, set->key);
    if (!present)
      GS_PUSH(arena, &draft->config, *wanted);
  }
  return true;
}

static gs_chain start_chain(struct splicer *splicer, const char *tensor, gs_form form) {
  return (gs_chain){splicer->arena,
                    splicer->fragment,
                    splicer->splice->fit->opset,
                    prefixed(splicer, "_adapter"),
                    &splicer->placed.record.adapters,
                    tensor,
                    form};
}

static bool is_within(const gs_fact *fact, const gs_fact *bounds) {
  return fact->low >= bounds->low && fact->high <= bounds->high;
}

// A graph input can simply be drawn from a narrower range.
static bool narrow_input(gs_arena *arena, gs_slot *slot, const gs_fact *bounds) {
  gs_fact *fact = gs_duplicate(arena, slot->fact, 1, sizeof *fact);
  fact->low = fmax(fact->low, bounds->low);
  fact->high = fmin(fact->high, bounds->high);
  if (slot->origin != GS_FED || !(fact->low < fact->high))
    return false;
  slot->fact = fact;
  slot->range_declared = true;
  return true;
}

static void bind(struct splicer *splicer, const gs_value *input, const char *tensor, const gs_fact *wanted) {
  gs_map_set(&splicer->renamed, input->name, tensor);
  gs_map_set(&splicer->promises, tensor, wanted);
}

static void bind_lead(struct splicer *splicer, const gs_value *input, const gs_fact *wanted) {
  gs_slot *host = &splicer->draft->slots.items[splicer->splice->site.host];
  gs_name_slot(&splicer->names, host->name, splicer->splice->site.host);
  gs_chain chain = start_chain(splicer, host->name, gs_form_of(splicer->arena, host->fact, NULL));
  bool clips = !is_within(host->fact, wanted) && !narrow_input(splicer->arena, host, wanted);
  bool clips_first = clips && gs_dtype_is_float(chain.form.dtype) && !gs_dtype_is_float(wanted->dtype.value);
  if (clips_first)
    gs_clip(&chain, wanted->low, wanted->high);
  gs_adapt(&chain, gs_form_of(splicer->arena, wanted, NULL));
  if (clips && !clips_first)
    gs_clip(&chain, wanted->low, wanted->high);
  bind(splicer, input, chain.tensor, wanted);
  host->sealed |= gs_pattern_asks(splicer->pattern, "single_use", input->name);
}

static bool bind_to_seed(struct splicer *splicer, const gs_value *input, const gs_fact *wanted) {
  const gs_draft *draft = splicer->draft;
  gs_random *random = splicer->shop->random;
  if (input->is_const || gs_pattern_asks(splicer->pattern, "fresh", input->name) ||
      gs_pattern_asks(splicer->pattern, "single_use", input->name) || !gs_random_chance(random, CHANCE_TO_BIND))
    return false;
  size_t chosen = 0, candidates = 0;
  for (size_t i = 0; i < draft->slots.count; i++) {
    const gs_slot *slot = &draft->slots.items[i];
    if (slot->owner == GS_SEED && slot->ready <= splicer->splice->site.position && gs_same_form(slot->fact, wanted) &&
        gs_can_host(draft, i) && is_within(slot->fact, wanted) && i != splicer->splice->site.host &&
        !gs_map_get(&splicer->names, slot->name) && gs_random_below(random, ++candidates) == 0)
      chosen = i;
  }
  if (candidates) {
    gs_name_slot(&splicer->names, draft->slots.items[chosen].name, chosen);
    bind(splicer, input, draft->slots.items[chosen].name, wanted);
  }
  return candidates;
}

// A dtype that cannot be fed comes in as float.
static void add_input(struct splicer *splicer, const gs_value *input) {
  gs_value fresh = *input;
  fresh.name = prefixed(splicer, input->name);
  if (!input->is_const && !gs_is_exchangeable_dtype(input->type.dtype))
    fresh.type.dtype = GS_FLOAT;
  const gs_fact *fact = gs_input_fact(&splicer->exec, &fresh);
  gs_name_slot(&splicer->names, fresh.name, gs_add_input(splicer->shop, splicer->draft, &fresh, fact, splicer->owner));
  if (fresh.type.dtype != input->type.dtype) {
    gs_chain chain = start_chain(splicer, fresh.name, gs_form_of(splicer->arena, fact, NULL));
    gs_adapt(&chain, (gs_form){input->type.dtype, chain.form.rank, chain.form.dims});
    gs_map_set(&splicer->renamed, input->name, chain.tensor);
  }
}

// A graph input whose values the pattern gives. The instance has them as an initializer of the same name.
static bool add_filled_input(struct splicer *splicer, gs_graph *instance, const char *name) {
  gs_tensor *data = gs_duplicate(splicer->arena, gs_find_tensor(&instance->initializers, name), 1, sizeof *data);
  GS_KEEP(tensor, instance->initializers, !gs_same(tensor->name, name));
  data->name = prefixed(splicer, name);
  gs_fact *fact = gs_constant_fact(splicer->exec.path, data);
  gs_bound_by_contents(fact);
  fact->constant = false;
  fact->data = NULL;
  gs_slot slot = {data->name, fact, .data = data, .origin = GS_FED, .owner = splicer->owner, .range_declared = true};
  gs_name_slot(&splicer->names, data->name, gs_add_slot(splicer->arena, splicer->draft, slot));
  return gs_is_exchangeable(fact);
}

static bool bind_inputs(struct splicer *splicer, gs_graph *instance) {
  const char *lead = splicer->pattern->body.inputs.items[gs_lead_input(splicer->pattern)].name;
  GS_EACH (input, instance->inputs) {
    gs_fact *wanted = gs_input_fact(&splicer->exec, input);
    if (wanted->kind != GS_TYPE_TENSOR || !gs_fact_is_concrete(wanted) ||
        gs_fact_size(wanted) > splicer->splice->size_limit)
      return false;
    if (gs_find_tensor(&instance->initializers, input->name)) {
      if (!add_filled_input(splicer, instance, input->name))
        return false;
      continue;
    }
    if (!input->range) {
      wanted->low = -INFINITY;
      wanted->high = INFINITY;
    }
    if (gs_same(input->name, lead))
      bind_lead(splicer, input, wanted);
    else if (!bind_to_seed(splicer, input, wanted))
      add_input(splicer, input);
  }
  return true;
}

static void record_promises(struct splicer *splicer) {
  GS_EACH (entry, splicer->promises.entries) {
    gs_slot *slot = &splicer->draft->slots.items[gs_named_slot(&splicer->names, entry->key)];
    gs_fact *promise = entry->value;
    if (slot->promise) {
      promise->low = fmax(promise->low, slot->promise->low);
      promise->high = fmin(promise->high, slot->promise->high);
    }
    slot->promise = promise;
  }
}

static bool result_is_single_use(const struct splicer *splicer) {
  return gs_pattern_asks(splicer->pattern, "single_use", splicer->pattern->body.outputs.items[0].name);
}

// Adds the pattern's nodes and the adapters after them, and lets the seed read the result.
static bool insert(struct splicer *splicer, gs_graph *instance) {
  gs_arena *arena = splicer->arena;
  gs_draft *draft = splicer->draft;
  const gs_splice *splice = splicer->splice;
  const char *result = new_name(splicer, instance->outputs.items[0].name);
  rename_subgraph(splicer, instance, NULL);
  GS_EACH (tensor, instance->initializers)
    GS_PUSH(arena, &splicer->fragment->initializers, *tensor);
  GS_EACH (node, instance->nodes)
    GS_PUSH(arena, &splicer->fragment->nodes, *node);
  gs_chain chain = start_chain(splicer, result, gs_form_of(arena, splice->fit->result, splice->fit->witness));
  if (gs_form_size(chain.form) > splice->size_limit)
    return false;
  if (!splice->changes_type)
    gs_adapt(&chain, gs_form_of(arena, draft->slots.items[splice->site.replaced].fact, NULL));
  if (splicer->placed.record.adapters.count && !splice->may_adapt)
    return false;
  gs_insert_graph(arena, draft, splicer->fragment, splice->site.position, splicer->owner, &splicer->names, NULL);
  record_promises(splicer);
  splicer->placed.result = gs_named_slot(&splicer->names, chain.tensor);
  size_t reader = splice->site.position + splicer->fragment->nodes.count;
  bool alone = splice->enclosure != GS_IN_GRAPH || result_is_single_use(splicer);
  gs_redirect_slot(arena, draft, reader, alone, splice->site.replaced, splicer->placed.result);
  draft->steps.items[reader].frozen = splice->enclosure != GS_IN_GRAPH;
  GS_EACH (slot, draft->slots)
    slot->sealed |= slot->owner == splicer->owner;
  draft->slots.items[splicer->placed.result].sealed = alone;
  return draft->slots.items[splicer->placed.result].owner == splicer->owner;
}

// Exports the slot by way of a node of its own, since many passes leave the maker of a graph output alone.
static void probe(struct splicer *splicer, size_t slot) {
  gs_arena *arena = splicer->arena;
  const gs_slot *probed = &splicer->draft->slots.items[slot];
  gs_strings *probes = &splicer->placed.record.probes;
  const char *name = gs_format(arena, "%s_probe%zu", splicer->splice->prefix, probes->count);
  bool casts = !gs_is_exchangeable(probed->fact);
  gs_node node = gs_node_new(arena, casts ? "Cast" : "Identity", &probed->name, 1, name);
  node.name = name;
  if (casts)
    GS_PUSH(arena, &node.attrs, gs_int_attr(arena, "to", GS_FLOAT));
  gs_graph *graph = GS_NEW(arena, gs_graph);
  GS_PUSH(arena, &graph->nodes, node);
  GS_PUSH(arena, probes, name);
  gs_insert_graph(arena, splicer->draft, graph, splicer->draft->steps.count, splicer->owner, &splicer->names, NULL);
  size_t output = gs_named_slot(&splicer->names, name);
  splicer->draft->slots.items[output].sealed = true;
  gs_export_slot(arena, splicer->draft, output);
}

// An ArgMax or a comparison further down could hide a wrong value, so a tensor close to the graft becomes an output.
static void observe(struct splicer *splicer, const gs_graph *instance) {
  gs_arena *arena = splicer->arena;
  gs_draft *draft = splicer->draft;
  gs_site site = {splicer->placed.host, splicer->placed.result,
                  splicer->splice->site.position + splicer->fragment->nodes.count};
  bool shows = gs_passes_on(draft, site);
  if (shows)
    gs_export_slot(arena, draft, draft->steps.items[site.position].writes.items[0]);
  // Adapters hide much too, and so does a Relu or a Floor. A near miss is there to be looked at.
  size_t own_result = gs_named_slot(&splicer->names, instance->outputs.items[0].name);
  bool is_copied_out =
      shows && own_result == site.replaced && gs_same(draft->steps.items[site.position].node->op, "Identity");
  if (!draft->slots.items[site.replaced].sealed && !is_copied_out &&
      (!shows || own_result != site.replaced || splicer->splice->fit->near_miss ||
       gs_random_chance(splicer->shop->random, CHANCE_TO_PROBE)))
    probe(splicer, own_result);
  for (size_t i = 1; i < instance->outputs.count; i++) {
    size_t slot = gs_named_slot(&splicer->names, instance->outputs.items[i].name);
    if (gs_is_exchangeable(draft->slots.items[slot].fact) && draft->slots.items[slot].origin == GS_COMPUTED)
      gs_export_slot(arena, draft, slot);
    else
      probe(splicer, slot);
  }
  gs_index_draft(draft);
  // What made the replaced tensor stays part of the test.
  const gs_slot *replaced = &draft->slots.items[splicer->placed.replaced];
  if (replaced->first_reader == SIZE_MAX && !replaced->held && gs_is_exchangeable(replaced->fact))
    gs_export_slot(arena, draft, splicer->placed.replaced);
}

static bool sizes_are_fine(const struct splicer *splicer, const gs_draft *before) {
  bool may_be_empty = splicer->shop->zero_dims || splicer->splice->fit->near_miss;
  for (size_t i = 0; i < splicer->draft->slots.count; i++) {
    const gs_slot *slot = &splicer->draft->slots.items[i];
    const gs_fact *old = i < before->slots.count ? before->slots.items[i].fact : NULL;
    if (slot->fact == old)
      continue;
    if (slot->exported && !gs_is_exchangeable(slot->fact))
      return false;
    if (slot->fact->kind != GS_TYPE_TENSOR || !gs_fact_is_concrete(slot->fact) ||
        (old && gs_same_form(old, slot->fact)))
      continue;
    size_t size = gs_fact_size(slot->fact);
    if (size > splicer->splice->size_limit || (old && !size && !may_be_empty))
      return false;
  }
  return true;
}

static bool asks_for_static(const gs_pattern *pattern) {
  GS_EACH (input, pattern->body.inputs)
    if (gs_pattern_asks(pattern, "static", input->name))
      return true;
  GS_EACH (node, pattern->body.nodes)
    GS_EACH (output, node->outputs)
      if (gs_pattern_asks(pattern, "static", *output))
        return true;
  return false;
}

bool gs_splice_instance(const gs_workshop *shop, const gs_draft *draft, const gs_splice *splice, gs_draft *grafted) {
  gs_arena *arena = shop->arena;
  const gs_fit *fit = splice->fit;
  *grafted = gs_copy_draft(arena, draft);
  struct splicer splicer = {
      .shop = shop,
      .arena = arena,
      .splice = splice,
      .pattern = fit->pattern,
      .draft = grafted,
      .owner = (unsigned)draft->grafts.count + 1,
      .placed = {{fit->pattern->name, fit->pattern->triggers, .near_miss = fit->near_miss,
                  .enclosure = splice->enclosure},
                 splice->prefix,
                 splice->site.host,
                 splice->site.replaced},
      .fragment = GS_NEW(arena, gs_graph),
      .renamed.arena = arena,
      .names.arena = arena,
      .promises.arena = arena,
      .exec = {.path = gs_path_new(arena, NULL), .rules = shop->rules, .ranges = true, .symbols.arena = arena},
  };
  gs_graph instance;
  if (!gs_realise(arena, &fit->instance, fit->witness, &instance) || !add_imports(&splicer) ||
      !bind_inputs(&splicer, &instance) || !insert(&splicer, &instance) || !gs_tune_ranges(shop, grafted, TUNING_TRIES))
    return false;
  observe(&splicer, &instance);
  if (!gs_prove_draft(shop, grafted, NULL) || !sizes_are_fine(&splicer, draft))
    return false;
  gs_index_draft(grafted);
  bool branches = splice->enclosure == GS_IN_IF || splice->enclosure == GS_IN_LOOP;
  splicer.placed.record.strategy = branches ? GS_BRANCH : splicer.placed.record.adapters.count ? GS_ADAPT : GS_REUSE;
  splicer.placed.needs_static = asks_for_static(fit->pattern);
  GS_PUSH(arena, &grafted->grafts, splicer.placed);
  return true;
}
