// The space of a session: first which of the passes that change the model stay on, then a value for each option.
#include "jobs/tune/part.h"
#include "worker/service/protocol.h"

// Most defaults are right, so a draw changes few.
#define DEFAULT_WEIGHT 3.0

// Decision i is about pass i, and after the passes about an option. The value 0 keeps the default.
typedef struct session {
  gs_part part;
  gs_strings passes;
  GS_VEC(const json_t *) options; // each is a name, then the other values
} session;

static bool moves(gs_part *part, gs_arena *arena, const gs_state *state, gs_fork *fork) {
  const session *self = (const session *)part;
  size_t next = state->count;
  if (next == part->width)
    return true;
  size_t values = next < self->passes.count ? 2 : json_array_size(self->options.items[next - self->passes.count]);
  fork->decision = (uint32_t)next;
  for (size_t value = 0; value < values; value++)
    GS_PUSH(arena, &fork->alternatives,
            (gs_alternative){(int64_t)value, value ? 1.0 / (double)(values - 1) : DEFAULT_WEIGHT});
  return true;
}

static double features(gs_part *part, gs_arena *arena, const gs_state *state, float *row) {
  (void)arena;
  GS_EACH (move, *state)
    row[move->decision] = (float)move->value;
  return part->seconds;
}

static json_t *schedule(gs_part *part, gs_arena *arena, const gs_state *state, gs_diags *diags) {
  (void)diags;
  const session *self = (const session *)part;
  json_t *disabled = json_array(), *options = json_object();
  GS_EACH (move, *state) {
    if (move->value && move->decision < self->passes.count) {
      json_array_append_new(disabled, gs_json_string(self->passes.items[move->decision]));
    } else if (move->value) {
      const json_t *option = self->options.items[move->decision - self->passes.count];
      json_object_set(options, json_string_value(json_array_get(option, 0)),
                      json_array_get(option, (size_t)move->value));
    }
  }
  return gs_json_keep(arena, json_pack("{so so}", "disabled", disabled, "options", options));
}

static const char *summary(gs_part *part, gs_arena *arena, const gs_state *state) {
  return gs_json_text(arena, schedule(part, arena, state, NULL));
}

gs_part *gs_session_part(gs_arena *arena, const gs_strings *passes, const gs_hardware *hardware,
                         const gs_primitives *primitives, gs_diags *diags) {
  session *self = GS_NEW(arena, session);
  self->passes = *passes;
  uint64_t hash = gs_hash_string(gs_join(arena, passes, " "));
  size_t errors = diags->errors;
  GS_EACH (primitive, primitives->list) {
    const json_t *option = primitive->place == GS_AT_SESSION
                               ? gs_expand_primitive(arena, primitives, primitive, &(gs_nest_facts){hardware}, diags)
                               : NULL;
    if (json_array_size(option) > 1) {
      GS_PUSH(arena, &self->options, option);
      hash = gs_hash_mix(hash, gs_hash_string(gs_json_text(arena, option)));
    }
  }
  self->part = (gs_part){.name = "session",
                         .subject = gs_format(arena, "sessions with choices %016llx", (unsigned long long)hash),
                         .width = passes->count + self->options.count,
                         .moves = moves,
                         .features = features,
                         .schedule = schedule,
                         .summary = summary};
  return diags->errors == errors ? &self->part : NULL;
}
