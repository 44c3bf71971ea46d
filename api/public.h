// The public header, for code that also includes the library's own. Some names are in both: here the public
// one gets the prefix `public_`, and the plain one stays the library's.
#pragma once

#include "base/diag.h"

#pragma push_macro("GS_EACH")
#undef GS_EACH
#define gs_text public_text
#define gs_text_string public_text_string
#define gs_diags public_diags
#define gs_render_diags public_render_diags
#define gs_load_model public_load_model
#define gs_save_model public_save_model
#define gs_builtin_rulebook public_builtin_rulebook
#define gs_load_rules public_load_rules
#define gs_verifier public_verifier
#define gs_verdict public_verdict
#define gs_verdict_name public_verdict_name
#define gs_type public_type
#define gs_print_type public_print_type
#define gs_value public_value
#define gs_size public_size
#define gs_sizes public_sizes
#define gs_inference public_inference
#define gs_infer public_infer
#define gs_equivalence public_equivalence
#define gs_equiv public_equiv
#define gs_campaign public_campaign
#define gs_finding public_finding
#define GS_PROVED PUBLIC_PROVED
#define GS_REFUTED PUBLIC_REFUTED
#define GS_UNDECIDED PUBLIC_UNDECIDED

#include "include/graftsmith.h"

#undef gs_text
#undef gs_text_string
#undef gs_diags
#undef gs_render_diags
#undef gs_load_model
#undef gs_save_model
#undef gs_builtin_rulebook
#undef gs_load_rules
#undef gs_verifier
#undef gs_verdict
#undef gs_verdict_name
#undef gs_type
#undef gs_print_type
#undef gs_value
#undef gs_size
#undef gs_sizes
#undef gs_inference
#undef gs_infer
#undef gs_equivalence
#undef gs_equiv
#undef gs_campaign
#undef gs_finding
#undef GS_PROVED
#undef GS_REFUTED
#undef GS_UNDECIDED
#pragma pop_macro("GS_EACH")

// The library's list behind the caller's, which may be NULL.
gs_diags *gs_inner_diags(public_diags *diags);
gs_text *gs_inner_text(public_text *text);
static inline gs_string_list gs_listed(gs_strings strings) { return (gs_string_list){strings.items, strings.count}; }
