// Walks protobuf's wire format, guided by the generated descriptors.
#include "frontend/onnx/wire.h"

#include "frontend/limits.h"
#include "onnx-ml.pb-c.h"

typedef struct inspection {
  gs_arena *arena;
  gs_strings *unheld;
  size_t messages, nodes;
} inspection;

typedef struct cursor {
  const uint8_t *at, *end;
} cursor;

static const char damaged[] = "it is damaged, or in another format";
static const char truncated[] = "it ends too early, so it is truncated or in another format";

static bool read_varint(cursor *input, uint64_t *value) {
  *value = 0;
  for (unsigned shift = 0; shift < 64 && input->at < input->end; shift += 7) {
    uint8_t byte = *input->at++;
    *value |= (uint64_t)(byte & 0x7F) << shift;
    if (!(byte & 0x80))
      return true;
  }
  return false;
}

// Reads one field's value. `payload` is empty for a varint.
static const char *read_payload(cursor *input, unsigned wire_type, cursor *payload) {
  uint64_t size = wire_type == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4;
  if (wire_type == PROTOBUF_C_WIRE_TYPE_VARINT || wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
    if (!read_varint(input, &size))
      return truncated;
    size = wire_type == PROTOBUF_C_WIRE_TYPE_VARINT ? 0 : size;
  } else if (wire_type != PROTOBUF_C_WIRE_TYPE_64BIT && wire_type != PROTOBUF_C_WIRE_TYPE_32BIT) {
    return damaged;
  }
  if (size > (size_t)(input->end - input->at))
    return truncated;
  *payload = (cursor){input->at, input->at + size};
  input->at += size;
  return NULL;
}

static bool is_held(const ProtobufCMessageDescriptor *message, const char *field) {
  static const char *const never[] = {"training_info", "configuration", "device_configurations",
                                      "denotation",    "opaque_type",   "quantization_annotation"};
  if (gs_same(field, "doc_string"))
    return message == &onnx__model_proto__descriptor || message == &onnx__function_proto__descriptor;
  if (gs_same(field, "metadata_props"))
    return message == &onnx__model_proto__descriptor;
  return !gs_contains(&(gs_strings){(const char **)never, GS_COUNT(never)}, field);
}

static void note_unheld(inspection *state, const ProtobufCMessageDescriptor *message, const char *field) {
  const char *name = gs_format(state->arena, "%s.%s", message->short_name, field);
  if (!gs_contains(state->unheld, name))
    GS_PUSH(state->arena, state->unheld, name);
}

static const char *count_message(inspection *state, const ProtobufCMessageDescriptor *message, unsigned depth) {
  if (depth > GS_MAX_NESTING)
    return "its messages are nested more than " GS_SPELL(GS_MAX_NESTING) " deep, which is the limit";
  if (++state->messages > GS_MAX_MESSAGES)
    return "it has more messages than the limit of " GS_SPELL(GS_MAX_MESSAGES);
  if (message == &onnx__node_proto__descriptor && ++state->nodes > GS_MAX_NODES)
    return "it has more nodes than the limit of " GS_SPELL(GS_MAX_NODES);
  return NULL;
}

static const char *inspect(inspection *state, const ProtobufCMessageDescriptor *message, cursor input, unsigned depth) {
  const char *problem = count_message(state, message, depth);
  uint64_t seen = 0;
  while (!problem && input.at < input.end) {
    uint64_t tag = 0;
    cursor payload = {0};
    if (!read_varint(&input, &tag) || tag >> 3 == 0 || tag > UINT32_MAX)
      return damaged;
    if ((problem = read_payload(&input, tag & 7, &payload)))
      return depth == 0 ? problem : damaged;
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field(message, (unsigned)(tag >> 3));
    if (state->unheld && (!field || (payload.at < payload.end && !is_held(message, field->name))))
      note_unheld(state, message, field ? field->name : "(fields newer than this release)");
    if (!field || field->type != PROTOBUF_C_TYPE_MESSAGE)
      continue;
    // protobuf-c would merge the two, at a cost that grows with the square of their number.
    uint64_t bit = (uint64_t)1 << (field - message->fields);
    if (field->label != PROTOBUF_C_LABEL_REPEATED && (seen & bit))
      return gs_format(state->arena, "it has %s.%s twice", message->short_name, field->name);
    seen |= bit;
    problem = inspect(state, field->descriptor, payload, depth + 1);
  }
  return problem;
}

const char *gs_inspect_wire(gs_arena *arena, const ProtobufCMessageDescriptor *message, gs_bytes bytes,
                            gs_strings *unheld) {
  if (bytes.size == 0)
    return "it is empty";
  if (bytes.size > GS_MAX_BINARY_SIZE)
    return "it is larger than protobuf's limit of 2 GiB";
  const uint8_t *data = (const uint8_t *)bytes.data;
  return inspect(&(inspection){arena, unheld}, message, (cursor){data, data + bytes.size}, 0);
}
