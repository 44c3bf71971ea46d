// A first look at protobuf bytes, before protobuf-c unpacks them: it has no limits of its own, and gives no reasons.
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "ir/tensor.h"

// NULL if the bytes are safe to unpack as a `message`; else why not. Unless `unheld` is NULL, appends to it the names
// of the fields that are in use and that the IR has no place for, each once.
const char *gs_inspect_wire(gs_arena *arena, const ProtobufCMessageDescriptor *message, gs_bytes bytes,
                            gs_strings *unheld);
