// Inside the printer: the parts of a graph that patterns and rules have too. `indent` counts levels.
#pragma once

#include "ir/graph.h"

bool gs_is_identifier(const char *name);
void gs_print_string(gs_text *out, const char *string); // in quotes
void gs_print_name(gs_text *out, const char *name);     // in quotes if it must be
void gs_print_path(gs_text *out, const char *path);     // names joined by dots
void gs_print_new_line(gs_text *out, unsigned indent);
// Joins the parts with commas, and starts a new line where the next would not fit.
void gs_print_wrapped(gs_text *out, const gs_strings *parts, unsigned indent);

void gs_print_values(gs_text *out, const gs_values *values, unsigned indent); // with their parentheses
void gs_print_attr_value(gs_text *out, const gs_attr *attr, unsigned indent);
void gs_print_block(gs_text *out, const gs_nodes *nodes, unsigned indent);
void gs_print_functions(gs_text *out, const gs_functions *functions);
