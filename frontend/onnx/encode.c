// IR to ONNX's protobuf. The messages are built in a scratch arena and point into the IR; nothing is copied twice.
#include "frontend/frontend.h"
#include "frontend/layout.h"
#include "frontend/limits.h"
#include "onnx-ml.pb-c.h"

typedef struct encoder {
  gs_arena *arena;
  gs_diags *diags;
  bool failed;
} encoder;

static void *new_message(encoder *state, const ProtobufCMessageDescriptor *kind) {
  void *message = gs_alloc(state->arena, 1, kind->sizeof_message);
  protobuf_c_message_init(kind, message);
  return message;
}

#define MESSAGE(state, kind) new_message(state, &onnx__##kind##__descriptor)
// Sets a repeated field to what `convert` makes of a pointer to each item of `vec`.
#define ENCODE_EACH(state, proto, field, vec, convert) \
  (proto)->field = gs_alloc((state)->arena, (vec).count, sizeof *(proto)->field); \
  GS_EACH (item, vec) \
  (proto)->field[(proto)->n_##field++] = convert(state, item)

static Onnx__GraphProto *encode_graph(encoder *state, const gs_graph *graph);

// protobuf-c does not write to strings, but does not say so in its types.
static char *text(const char *string) { return (char *)(string ? string : ""); }
static char *optional_text(const char *string) { return string && *string ? (char *)string : NULL; }

static void refuse(encoder *state, gs_span span, const char *what, const char *why) {
  if (!state->failed)
    gs_error(state->diags, span, "cannot write %s: %s", what, why);
  state->failed = true;
}

static ProtobufCBinaryData encode_bytes(encoder *state, const gs_bytes *bytes) {
  (void)state;
  return (ProtobufCBinaryData){bytes->size, (uint8_t *)text(bytes->data)};
}

static Onnx__StringStringEntryProto *encode_setting(encoder *state, const gs_setting *setting) {
  Onnx__StringStringEntryProto *proto = MESSAGE(state, string_string_entry_proto);
  proto->key = text(setting->key);
  proto->value = text(setting->value);
  return proto;
}

static Onnx__TensorProto *encode_tensor(encoder *state, const gs_tensor *tensor) {
  Onnx__TensorProto *proto = MESSAGE(state, tensor_proto);
  proto->name = optional_text(tensor->name);
  proto->has_data_type = true;
  proto->data_type = (int32_t)tensor->dtype;
  proto->n_dims = tensor->dims.count;
  proto->dims = tensor->dims.items;
  if (tensor->missing) {
    refuse(state, tensor->span, gs_describe_tensor(state->arena, tensor), "its data is missing");
  } else if (tensor->location) {
    gs_setting place[] = {{"location", tensor->location},
                          {"offset", gs_format(state->arena, "%zu", tensor->offset)},
                          {"length", gs_format(state->arena, "%zu", tensor->size)}};
    gs_settings settings = {place, GS_COUNT(place)};
    proto->has_data_location = true;
    proto->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
    ENCODE_EACH(state, proto, external_data, settings, encode_setting);
  } else if (tensor->dtype == GS_STRING) {
    GS_VEC(gs_bytes) strings = {tensor->data, gs_tensor_count(tensor)};
    ENCODE_EACH(state, proto, string_data, strings, encode_bytes);
  } else {
    proto->has_raw_data = true;
    proto->raw_data = encode_bytes(state, &(gs_bytes){tensor->data, tensor->size});
  }
  return proto;
}

static Onnx__SparseTensorProto *encode_sparse(encoder *state, const gs_tensor parts[3]) {
  Onnx__SparseTensorProto *proto = MESSAGE(state, sparse_tensor_proto);
  proto->n_dims = parts[0].dims.count;
  proto->dims = parts[0].dims.items;
  proto->values = encode_tensor(state, &parts[1]);
  proto->indices = encode_tensor(state, &parts[2]);
  return proto;
}

static Onnx__TensorShapeProto__Dimension *encode_dim(encoder *state, const gs_dim *dim) {
  Onnx__TensorShapeProto__Dimension *proto = MESSAGE(state, tensor_shape_proto__dimension);
  if (dim->kind == GS_DIM_FIXED) {
    proto->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
    proto->dim_value = dim->size;
  } else if (dim->kind == GS_DIM_NAMED) {
    proto->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
    proto->dim_param = text(dim->name);
  } else if (dim->kind != GS_DIM_UNKNOWN) {
    refuse(state, dim->expr->span, "a dimension", "it is an expression");
  }
  return proto;
}

static Onnx__TensorShapeProto *encode_shape(encoder *state, const gs_type *type) {
  if (!type->ranked)
    return NULL;
  Onnx__TensorShapeProto *proto = MESSAGE(state, tensor_shape_proto);
  ENCODE_EACH(state, proto, dim, type->dims, encode_dim);
  return proto;
}

static Onnx__TypeProto *encode_type(encoder *state, const gs_type *type) {
  if (!type || type->kind == GS_TYPE_NONE)
    return NULL;
  if (type->dtype_variable)
    refuse(state, GS_NOWHERE, type->dtype_variable, "it is a dtype variable");
  Onnx__TypeProto *proto = MESSAGE(state, type_proto);
  if (type->kind == GS_TYPE_TENSOR) {
    proto->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    proto->tensor_type = MESSAGE(state, type_proto__tensor);
    proto->tensor_type->has_elem_type = true;
    proto->tensor_type->elem_type = (int32_t)type->dtype;
    proto->tensor_type->shape = encode_shape(state, type);
  } else if (type->kind == GS_TYPE_SPARSE) {
    proto->value_case = ONNX__TYPE_PROTO__VALUE_SPARSE_TENSOR_TYPE;
    proto->sparse_tensor_type = MESSAGE(state, type_proto__sparse_tensor);
    proto->sparse_tensor_type->has_elem_type = true;
    proto->sparse_tensor_type->elem_type = (int32_t)type->dtype;
    proto->sparse_tensor_type->shape = encode_shape(state, type);
  } else if (type->kind == GS_TYPE_SEQUENCE) {
    proto->value_case = ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE;
    proto->sequence_type = MESSAGE(state, type_proto__sequence);
    proto->sequence_type->elem_type = encode_type(state, type->element);
  } else if (type->kind == GS_TYPE_OPTIONAL) {
    proto->value_case = ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE;
    proto->optional_type = MESSAGE(state, type_proto__optional);
    proto->optional_type->elem_type = encode_type(state, type->element);
  } else {
    proto->value_case = ONNX__TYPE_PROTO__VALUE_MAP_TYPE;
    proto->map_type = MESSAGE(state, type_proto__map);
    proto->map_type->has_key_type = true;
    proto->map_type->key_type = (int32_t)type->dtype;
    proto->map_type->value_type = encode_type(state, type->element);
  }
  return proto;
}

static Onnx__ValueInfoProto *encode_value(encoder *state, const gs_value *value) {
  Onnx__ValueInfoProto *proto = MESSAGE(state, value_info_proto);
  proto->name = text(value->name);
  proto->type = encode_type(state, &value->type);
  return proto;
}

static Onnx__GraphProto *encode_subgraph(encoder *state, gs_graph *const *graph) { return encode_graph(state, *graph); }

static void encode_lists(encoder *state, const gs_attr *attr, Onnx__AttributeProto *proto) {
  proto->n_ints = attr->ints.count;
  proto->ints = attr->ints.items;
  proto->n_floats = attr->floats.count;
  proto->floats = attr->floats.items;
  ENCODE_EACH(state, proto, strings, attr->strings, encode_bytes);
  ENCODE_EACH(state, proto, graphs, attr->graphs, encode_subgraph);
  ENCODE_EACH(state, proto, type_protos, attr->types, encode_type);
  if (attr->kind == GS_ATTR_SPARSE_TENSORS) {
    proto->sparse_tensors = GS_ARRAY(state->arena, Onnx__SparseTensorProto *, attr->tensors.count / 3);
    for (size_t i = 0; i + 2 < attr->tensors.count; i += 3)
      proto->sparse_tensors[proto->n_sparse_tensors++] = encode_sparse(state, &attr->tensors.items[i]);
  } else {
    ENCODE_EACH(state, proto, tensors, attr->tensors, encode_tensor);
  }
}

static Onnx__AttributeProto *encode_attr(encoder *state, const gs_attr *attr) {
  Onnx__AttributeProto *proto = MESSAGE(state, attribute_proto);
  proto->name = text(attr->name);
  proto->has_type = attr->kind != GS_ATTR_NONE;
  proto->type = (Onnx__AttributeProto__AttributeType)attr->kind;
  if (attr->expr && attr->expr->kind != GS_EXPR_NAME) {
    refuse(state, attr->span, attr->name, "its value is an expression");
  } else if (attr->expr) {
    proto->ref_attr_name = text(attr->expr->name);
  } else if (attr->kind == GS_ATTR_FLOAT) {
    proto->has_f = true;
    proto->f = attr->floats.items[0];
  } else if (attr->kind == GS_ATTR_INT) {
    proto->has_i = true;
    proto->i = attr->ints.items[0];
  } else if (attr->kind == GS_ATTR_STRING) {
    proto->has_s = true;
    proto->s = encode_bytes(state, attr->strings.items);
  } else if (attr->kind == GS_ATTR_TENSOR) {
    proto->t = encode_tensor(state, attr->tensors.items);
  } else if (attr->kind == GS_ATTR_GRAPH) {
    proto->g = encode_graph(state, attr->graphs.items[0]);
  } else if (attr->kind == GS_ATTR_SPARSE_TENSOR) {
    proto->sparse_tensor = encode_sparse(state, attr->tensors.items);
  } else if (attr->kind == GS_ATTR_TYPE) {
    proto->tp = encode_type(state, attr->types.items);
  } else {
    encode_lists(state, attr, proto);
  }
  return proto;
}

static Onnx__NodeProto *encode_node(encoder *state, const gs_node *node) {
  Onnx__NodeProto *proto = MESSAGE(state, node_proto);
  proto->name = optional_text(node->name);
  proto->op_type = text(node->op);
  proto->domain = optional_text(node->domain);
  proto->overload = optional_text(node->overload);
  proto->n_input = node->inputs.count;
  proto->input = (char **)node->inputs.items;
  proto->n_output = node->outputs.count;
  proto->output = (char **)node->outputs.items;
  ENCODE_EACH(state, proto, attribute, node->attrs, encode_attr);
  return proto;
}

static Onnx__GraphProto *encode_graph(encoder *state, const gs_graph *graph) {
  Onnx__GraphProto *proto = MESSAGE(state, graph_proto);
  proto->name = text(graph->name);
  ENCODE_EACH(state, proto, input, graph->inputs, encode_value);
  ENCODE_EACH(state, proto, output, graph->outputs, encode_value);
  ENCODE_EACH(state, proto, value_info, graph->value_infos, encode_value);
  ENCODE_EACH(state, proto, initializer, graph->initializers, encode_tensor);
  ENCODE_EACH(state, proto, node, graph->nodes, encode_node);
  return proto;
}

static Onnx__OperatorSetIdProto *encode_opset(encoder *state, const gs_opset *opset) {
  Onnx__OperatorSetIdProto *proto = MESSAGE(state, operator_set_id_proto);
  proto->domain = text(opset->domain);
  proto->has_version = true;
  proto->version = opset->version;
  return proto;
}

static char *encode_name(encoder *state, const gs_value *value) {
  (void)state;
  return text(value->name);
}

static Onnx__FunctionProto *encode_function(encoder *state, const gs_function *function) {
  Onnx__FunctionProto *proto = MESSAGE(state, function_proto);
  proto->name = text(function->body.name);
  proto->domain = text(function->domain);
  proto->overload = optional_text(function->overload);
  proto->doc_string = optional_text(function->doc);
  ENCODE_EACH(state, proto, opset_import, function->opsets, encode_opset);
  ENCODE_EACH(state, proto, input, function->body.inputs, encode_name);
  ENCODE_EACH(state, proto, output, function->body.outputs, encode_name);
  ENCODE_EACH(state, proto, value_info, function->body.value_infos, encode_value);
  ENCODE_EACH(state, proto, node, function->body.nodes, encode_node);
  proto->attribute = GS_ARRAY(state->arena, char *, function->attrs.count);
  proto->attribute_proto = GS_ARRAY(state->arena, Onnx__AttributeProto *, function->attrs.count);
  GS_EACH (attr, function->attrs) {
    if (attr->no_default)
      proto->attribute[proto->n_attribute++] = text(attr->name);
    else
      proto->attribute_proto[proto->n_attribute_proto++] = encode_attr(state, attr);
  }
  return proto;
}

static Onnx__ModelProto *encode_model(encoder *state, const gs_model *model) {
  Onnx__ModelProto *proto = MESSAGE(state, model_proto);
  proto->has_ir_version = true;
  proto->ir_version = model->ir_version;
  proto->has_model_version = model->model_version != 0;
  proto->model_version = model->model_version;
  proto->producer_name = optional_text(model->producer_name);
  proto->producer_version = optional_text(model->producer_version);
  proto->domain = optional_text(model->domain);
  proto->doc_string = optional_text(model->doc);
  proto->graph = encode_graph(state, &model->graph);
  ENCODE_EACH(state, proto, opset_import, model->opsets, encode_opset);
  ENCODE_EACH(state, proto, metadata_props, model->metadata, encode_setting);
  ENCODE_EACH(state, proto, functions, model->functions, encode_function);
  return proto;
}

static gs_bytes pack(gs_arena *arena, const ProtobufCMessage *message, size_t size) {
  uint8_t *data = gs_alloc(arena, size + 1, 1);
  return (gs_bytes){(const char *)data, protobuf_c_message_pack(message, data)};
}

bool gs_encode_model(gs_arena *arena, const gs_model *model, gs_bytes *bytes, gs_diags *diags) {
  encoder state = {gs_arena_new(arena), diags};
  const ProtobufCMessage *message = &encode_model(&state, model)->base;
  size_t size = state.failed ? 0 : protobuf_c_message_get_packed_size(message);
  if (size > GS_MAX_BINARY_SIZE)
    refuse(&state, model->graph.span, "the model", "it is larger than protobuf's limit of 2 GiB");
  if (!state.failed)
    *bytes = pack(arena, message, size);
  gs_arena_free(state.arena);
  return !state.failed;
}

gs_bytes gs_encode_tensor(gs_arena *arena, const gs_tensor *tensor) {
  const ProtobufCMessage *message = &encode_tensor(&(encoder){arena}, tensor)->base;
  return pack(arena, message, protobuf_c_message_get_packed_size(message));
}
