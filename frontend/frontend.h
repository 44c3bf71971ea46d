// Files to IR and back: the `.gs` language, which includes ONNX's text syntax, and ONNX's protobuf.
//
// Everything read lives in the arena given. A function that fails returns false or NULL and adds a diagnostic.
#pragma once

#include "ir/unit.h"

// Text. Parsing appends to `unit`, and reports as many errors as it can. The source must outlive the unit, and
// its text must have a NUL after it.
bool gs_parse(gs_arena *arena, const gs_source *source, gs_unit *unit, gs_diags *diags);
void gs_print_model(gs_text *out, const gs_model *model);
void gs_print_pattern(gs_text *out, const gs_pattern *pattern);
void gs_print_rule(gs_text *out, const gs_rule *rule);
void gs_print_unit(gs_text *out, const gs_unit *unit);

// Protobuf. `path` names the model in diagnostics, and its folder holds any external data.
gs_model *gs_decode_model(gs_arena *arena, gs_bytes bytes, const char *path, gs_diags *diags);
bool gs_encode_model(gs_arena *arena, const gs_model *model, gs_bytes *bytes, gs_diags *diags);
bool gs_decode_tensor(gs_arena *arena, gs_bytes bytes, const char *path, gs_tensor *tensor, gs_diags *diags);
gs_bytes gs_encode_tensor(gs_arena *arena, const gs_tensor *tensor);
// The fields that a model uses and that decoding drops, such as "NodeProto.doc_string". None changes what it computes.
gs_strings gs_unheld_fields(gs_arena *arena, gs_bytes bytes);

// Checks that every name is defined once, that no graph has a cycle and that no function is recursive, and sorts the
// nodes. Loading and decoding do this; gs_parse does not.
bool gs_settle_model(gs_arena *arena, gs_model *model, gs_diags *diags);
bool gs_settle_pattern(gs_arena *arena, gs_pattern *pattern, gs_diags *diags);
// Reports the first tensor whose data is missing (`...`), if there is one.
bool gs_check_data(const gs_model *model, gs_diags *diags);

// Files, by extension. What is loaded is well formed: every name is defined once, before it is read. A file with an
// error adds nothing to the unit; the other files of its folder are still loaded.
bool gs_load_source(gs_arena *arena, const gs_source *source, gs_unit *unit, gs_diags *diags); // text in memory
bool gs_load_path(gs_arena *arena, const char *path, gs_unit *unit, gs_diags *diags);          // a file or a folder
gs_model *gs_load_model(gs_arena *arena, const char *path, gs_diags *diags); // a file with exactly one model
// A model that is too large for the format gets a second file beside it, STEM.HASH.data, which replaces none.
bool gs_save_model(gs_arena *arena, const gs_model *model, const char *path, gs_diags *diags);
// Whether the model is too large for gs_encode_model, so that it can only be passed on as files.
bool gs_needs_external_data(gs_arena *arena, const gs_model *model);
// Loads the built-in `.gs` files whose path starts with `prefix`, such as "corpus/".
bool gs_load_builtin(gs_arena *arena, const char *prefix, gs_unit *unit, gs_diags *diags);
