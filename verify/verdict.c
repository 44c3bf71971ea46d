#include "verify/verify.h"

const char *gs_verdict_name(gs_verdict verdict) {
  return verdict == GS_PROVED ? "proved" : verdict == GS_REFUTED ? "refuted" : "undecided";
}

const char *gs_proof_name(const gs_pattern_proof *proof) {
  return proof->values == GS_VALUES_APPROXIMATE ? "approximate" : gs_verdict_name(proof->verdict);
}

gs_verdict gs_worse_verdict(gs_verdict a, gs_verdict b) { return a == GS_REFUTED || b == GS_PROVED ? a : b; }

const char *gs_sizes_text(gs_arena *arena, const gs_sizes *sizes) {
  gs_text text = {.arena = arena};
  GS_EACH (size, *sizes)
    gs_putf(&text, "%s%s=%lld", text.size ? ", " : "", size->name, (long long)size->value);
  return gs_text_string(&text);
}
