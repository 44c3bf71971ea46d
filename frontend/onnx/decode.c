// ONNX's protobuf to IR.
#include "frontend/onnx/decode.h"

#include "frontend/frontend.h"
#include "frontend/layout.h"
#include "frontend/limits.h"
#include "frontend/onnx/wire.h"

// Appends to `vec` what `convert` makes of each entry of a repeated field.
#define DECODE_EACH(decoder, vec, proto, field, convert) \
  for (size_t i = 0; i < (proto)->n_##field && !(decoder)->failed; i++) \
  GS_PUSH((decoder)->arena, vec, convert(decoder, (proto)->field[i]))

static gs_graph decode_graph(gs_decoder *decoder, const Onnx__GraphProto *proto);

void gs_decode_error(gs_decoder *decoder, const char *format, ...) {
  if (decoder->failed)
    return;
  va_list arguments;
  va_start(arguments, format);
  gs_error(decoder->diags, decoder->span, "%s", gs_vformat(decoder->arena, format, arguments));
  va_end(arguments);
  decoder->failed = true;
}

static const char *or_empty(const char *text) { return text ? text : ""; }
static const char *or_null(const char *text) { return text && *text ? text : NULL; }

gs_dtype gs_decode_dtype(gs_decoder *decoder, int32_t number) {
  if (number >= 0 && number < GS_DTYPE_COUNT)
    return (gs_dtype)number;
  gs_decode_error(decoder, "dtype %d is unknown; it may be newer than this release", number);
  return GS_UNDEFINED;
}

gs_settings gs_decode_settings(gs_decoder *decoder, Onnx__StringStringEntryProto *const *entries, size_t count) {
  gs_settings settings = {0};
  for (size_t i = 0; i < count; i++)
    GS_PUSH(decoder->arena, &settings, (gs_setting){or_empty(entries[i]->key), or_empty(entries[i]->value)});
  return settings;
}

static gs_dim decode_dim(const Onnx__TensorShapeProto__Dimension *proto) {
  if (proto->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE)
    return (gs_dim){.kind = GS_DIM_FIXED, .size = proto->dim_value};
  if (proto->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM && or_null(proto->dim_param))
    return (gs_dim){.kind = GS_DIM_NAMED, .name = proto->dim_param};
  return (gs_dim){.kind = GS_DIM_UNKNOWN};
}

static gs_type decode_shaped(gs_decoder *decoder, gs_type_kind kind, int32_t dtype,
                             const Onnx__TensorShapeProto *shape) {
  gs_type type = {.kind = kind, .dtype = gs_decode_dtype(decoder, dtype), .ranked = shape != NULL};
  if (shape && shape->n_dim > GS_MAX_RANK)
    gs_decode_error(decoder, "a type has rank %zu, above the limit of %d", shape->n_dim, GS_MAX_RANK);
  for (size_t i = 0; shape && i < shape->n_dim && !decoder->failed; i++)
    GS_PUSH(decoder->arena, &type.dims, decode_dim(shape->dim[i]));
  return type;
}

static gs_type decode_type(gs_decoder *decoder, const Onnx__TypeProto *proto);

static gs_type decode_container(gs_decoder *decoder, gs_type_kind kind, int32_t key, const Onnx__TypeProto *proto) {
  gs_type *element = GS_NEW(decoder->arena, gs_type);
  *element = decode_type(decoder, proto);
  if (element->kind == GS_TYPE_NONE)
    element->kind = GS_TYPE_TENSOR; // of which nothing is known
  return (gs_type){.kind = kind, .dtype = gs_decode_dtype(decoder, key), .element = element};
}

static gs_type decode_type(gs_decoder *decoder, const Onnx__TypeProto *proto) {
  switch (proto ? proto->value_case : ONNX__TYPE_PROTO__VALUE__NOT_SET) {
  case ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE:
    return decode_shaped(decoder, GS_TYPE_TENSOR, proto->tensor_type->elem_type, proto->tensor_type->shape);
  case ONNX__TYPE_PROTO__VALUE_SPARSE_TENSOR_TYPE:
    return decode_shaped(decoder, GS_TYPE_SPARSE, proto->sparse_tensor_type->elem_type,
                         proto->sparse_tensor_type->shape);
  case ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE:
    return decode_container(decoder, GS_TYPE_SEQUENCE, 0, proto->sequence_type->elem_type);
  case ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE:
    return decode_container(decoder, GS_TYPE_OPTIONAL, 0, proto->optional_type->elem_type);
  case ONNX__TYPE_PROTO__VALUE_MAP_TYPE:
    return decode_container(decoder, GS_TYPE_MAP, proto->map_type->key_type, proto->map_type->value_type);
  default:
    return (gs_type){0};
  }
}

static gs_value decode_name(gs_decoder *decoder, const char *name) {
  return (gs_value){.name = or_empty(name), .span = decoder->span};
}

static gs_value decode_value(gs_decoder *decoder, const Onnx__ValueInfoProto *proto) {
  return (gs_value){.name = or_empty(proto->name), .type = decode_type(decoder, proto->type), .span = decoder->span};
}

static gs_bytes decode_bytes(gs_decoder *decoder, ProtobufCBinaryData bytes) {
  (void)decoder;
  return (gs_bytes){bytes.len ? (const char *)bytes.data : "", bytes.len};
}

static gs_graph *decode_subgraph(gs_decoder *decoder, const Onnx__GraphProto *proto) {
  gs_graph *graph = GS_NEW(decoder->arena, gs_graph);
  if (proto)
    *graph = decode_graph(decoder, proto);
  else
    gs_decode_error(decoder, "a subgraph is absent where one is needed");
  return graph;
}

static gs_type decode_type_attr(gs_decoder *decoder, const Onnx__TypeProto *proto) {
  gs_type type = decode_type(decoder, proto);
  if (type.kind == GS_TYPE_NONE)
    gs_decode_error(decoder, "a type is absent, or opaque, where one is needed");
  return type;
}

// The first kind, from `kind` on, whose field is in use; or GS_ATTR_NONE.
static gs_attr_kind held_kind(const Onnx__AttributeProto *proto, size_t kind) {
  const bool present[] = {false,
                          proto->has_f,
                          proto->has_i,
                          proto->has_s,
                          proto->t,
                          proto->g,
                          proto->n_floats,
                          proto->n_ints,
                          proto->n_strings,
                          proto->n_tensors,
                          proto->n_graphs,
                          proto->sparse_tensor,
                          proto->n_sparse_tensors,
                          proto->tp,
                          proto->n_type_protos};
  for (; kind < GS_COUNT(present); kind++)
    if (present[kind])
      return (gs_attr_kind)kind;
  return GS_ATTR_NONE;
}

// The first versions of ONNX did not store the kind.
static gs_attr_kind attr_kind(gs_decoder *decoder, const Onnx__AttributeProto *proto) {
  gs_attr_kind held = held_kind(proto, 0);
  gs_attr_kind kind = !proto->type                             ? held
                      : (unsigned)proto->type <= GS_ATTR_TYPES ? (gs_attr_kind)proto->type
                                                               : GS_ATTR_NONE;
  gs_attr_kind other = held == kind ? held_kind(proto, held + 1) : held;
  if (kind && other)
    gs_decode_error(decoder, "attribute '%s' is of kind %s, but holds a value of kind %s", or_empty(proto->name),
                    gs_attr_kind_name(kind), gs_attr_kind_name(other));
  return kind;
}

// A single value is decoded as a list of one.
static void decode_attr_values(gs_decoder *decoder, Onnx__AttributeProto *proto, gs_attr *attr) {
  bool single = attr->kind == gs_singular_kind(attr->kind);
#define VIEW(list, one) \
  if (single) \
  proto->list = &proto->one, proto->n_##list = 1
  switch (gs_singular_kind(attr->kind)) {
  case GS_ATTR_FLOAT:
    VIEW(floats, f);
    attr->floats = (__typeof__(attr->floats)){proto->floats, proto->n_floats, proto->n_floats};
    break;
  case GS_ATTR_INT:
    VIEW(ints, i);
    attr->ints = (gs_ints){proto->ints, proto->n_ints, proto->n_ints};
    break;
  case GS_ATTR_STRING:
    VIEW(strings, s);
    DECODE_EACH(decoder, &attr->strings, proto, strings, decode_bytes);
    break;
  case GS_ATTR_TENSOR:
    VIEW(tensors, t);
    DECODE_EACH(decoder, &attr->tensors, proto, tensors, gs_tensor_from_proto);
    break;
  case GS_ATTR_GRAPH:
    VIEW(graphs, g);
    DECODE_EACH(decoder, &attr->graphs, proto, graphs, decode_subgraph);
    break;
  case GS_ATTR_TYPE:
    VIEW(type_protos, tp);
    DECODE_EACH(decoder, &attr->types, proto, type_protos, decode_type_attr);
    break;
  case GS_ATTR_SPARSE_TENSOR:
    VIEW(sparse_tensors, sparse_tensor);
    for (size_t i = 0; i < proto->n_sparse_tensors; i++)
      gs_sparse_from_proto(decoder, proto->sparse_tensors[i], &attr->tensors);
    break;
  default:
    gs_decode_error(decoder, "attribute '%s' has no value of a known kind", attr->name);
  }
#undef VIEW
}

static gs_attr decode_attr(gs_decoder *decoder, Onnx__AttributeProto *proto) {
  gs_attr attr = {.name = or_empty(proto->name), .kind = attr_kind(decoder, proto), .span = decoder->span};
  if (or_null(proto->ref_attr_name))
    attr.expr = gs_expr_named(decoder->arena, GS_EXPR_NAME, proto->ref_attr_name);
  else
    decode_attr_values(decoder, proto, &attr);
  return attr;
}

static gs_attr decode_attr_name(gs_decoder *decoder, const char *name) {
  return (gs_attr){.name = name, .no_default = true, .span = decoder->span};
}

static void check_attrs(gs_decoder *decoder, const gs_attrs *attrs) {
  if (attrs->count > GS_MAX_ATTRIBUTES)
    gs_decode_error(decoder, "more attributes than the limit of %d", GS_MAX_ATTRIBUTES);
  GS_EACH (attr, *attrs)
    if (!decoder->failed && gs_find_attr(attrs, attr->name) != attr)
      gs_decode_error(decoder, "attribute '%s' is given twice", attr->name);
}

static gs_node decode_node(gs_decoder *decoder, const Onnx__NodeProto *proto) {
  gs_node node = {
      .name = or_null(proto->name),
      .domain = gs_normal_domain(proto->domain),
      .op = or_empty(proto->op_type),
      .overload = or_null(proto->overload),
      .inputs = {(const char **)proto->input, proto->n_input, proto->n_input},
      .outputs = {(const char **)proto->output, proto->n_output, proto->n_output},
      .span = decoder->span,
  };
  if (proto->n_attribute <= GS_MAX_ATTRIBUTES) // they are large, so leave no spare room
    node.attrs = (gs_attrs){GS_ARRAY(decoder->arena, gs_attr, proto->n_attribute), 0, proto->n_attribute};
  DECODE_EACH(decoder, &node.attrs, proto, attribute, decode_attr);
  check_attrs(decoder, &node.attrs);
  if (decoder->failed)
    gs_note(decoder->diags, decoder->span, "in %s", gs_describe_node(decoder->arena, &node));
  return node;
}

static gs_graph decode_graph(gs_decoder *decoder, const Onnx__GraphProto *proto) {
  gs_graph graph = {.name = or_empty(proto->name), .span = decoder->span};
  DECODE_EACH(decoder, &graph.inputs, proto, input, decode_value);
  DECODE_EACH(decoder, &graph.outputs, proto, output, decode_value);
  DECODE_EACH(decoder, &graph.value_infos, proto, value_info, decode_value);
  DECODE_EACH(decoder, &graph.initializers, proto, initializer, gs_tensor_from_proto);
  DECODE_EACH(decoder, &graph.initializers, proto, sparse_initializer, gs_dense_from_proto);
  DECODE_EACH(decoder, &graph.nodes, proto, node, decode_node);
  return graph;
}

static gs_opset decode_opset(gs_decoder *decoder, const Onnx__OperatorSetIdProto *proto) {
  (void)decoder;
  return (gs_opset){gs_normal_domain(proto->domain), proto->version};
}

static gs_function decode_function(gs_decoder *decoder, const Onnx__FunctionProto *proto) {
  gs_function function = {gs_normal_domain(proto->domain), or_null(proto->overload), or_null(proto->doc_string),
                          .body = {.name = or_empty(proto->name), .span = decoder->span}};
  DECODE_EACH(decoder, &function.opsets, proto, opset_import, decode_opset);
  DECODE_EACH(decoder, &function.attrs, proto, attribute, decode_attr_name);
  DECODE_EACH(decoder, &function.attrs, proto, attribute_proto, decode_attr);
  check_attrs(decoder, &function.attrs);
  DECODE_EACH(decoder, &function.body.inputs, proto, input, decode_name);
  DECODE_EACH(decoder, &function.body.outputs, proto, output, decode_name);
  DECODE_EACH(decoder, &function.body.value_infos, proto, value_info, decode_value);
  DECODE_EACH(decoder, &function.body.nodes, proto, node, decode_node);
  return function;
}

// The extra byte is the NUL that gs_bytes promises.
static void *allocate(void *arena, size_t size) { return gs_alloc(arena, size + 1, 1); }

static void release(void *arena, void *memory) {
  (void)arena;
  (void)memory;
}

static const void *unpack(gs_decoder *decoder, const ProtobufCMessageDescriptor *kind, gs_bytes bytes) {
  const char *problem = gs_inspect_wire(decoder->arena, kind, bytes, NULL);
  if (gs_is_lfs_pointer(bytes.data, bytes.size))
    problem = "it is a Git LFS pointer; run `git lfs pull` to fetch the real file";
  ProtobufCAllocator allocator = {allocate, release, decoder->arena};
  const void *message =
      problem ? NULL : protobuf_c_message_unpack(kind, &allocator, bytes.size, (const uint8_t *)bytes.data);
  if (!message)
    gs_decode_error(decoder, "cannot read this as an ONNX %s: %s",
                    kind == &onnx__model_proto__descriptor ? "model" : "tensor",
                    problem ? problem : "it is damaged, or in another format");
  return message;
}

static gs_decoder start_decoder(gs_arena *arena, const char *path, gs_diags *diags) {
  return (gs_decoder){arena, diags, gs_file_span(arena, path), {.model_path = path}};
}

gs_model *gs_decode_model(gs_arena *arena, gs_bytes bytes, const char *path, gs_diags *diags) {
  gs_decoder decoder = start_decoder(arena, path, diags);
  const Onnx__ModelProto *proto = unpack(&decoder, &onnx__model_proto__descriptor, bytes);
  if (!proto || !proto->graph) {
    gs_decode_error(&decoder, "the model has no graph; it may be truncated, or not an ONNX model");
    return NULL;
  }
  if (proto->ir_version < 1)
    gs_decode_error(&decoder, "the model has no ir_version");
  gs_model *model = GS_NEW(arena, gs_model);
  *model = (gs_model){
      .ir_version = proto->ir_version,
      .model_version = proto->model_version,
      .producer_name = or_null(proto->producer_name),
      .producer_version = or_null(proto->producer_version),
      .domain = or_null(proto->domain),
      .doc = or_null(proto->doc_string),
      .metadata = gs_decode_settings(&decoder, proto->metadata_props, proto->n_metadata_props),
      .graph = decode_graph(&decoder, proto->graph),
  };
  DECODE_EACH(&decoder, &model->opsets, proto, opset_import, decode_opset);
  DECODE_EACH(&decoder, &model->functions, proto, functions, decode_function);
  return !decoder.failed && gs_settle_model(arena, model, diags) ? model : NULL;
}

bool gs_decode_tensor(gs_arena *arena, gs_bytes bytes, const char *path, gs_tensor *tensor, gs_diags *diags) {
  gs_decoder decoder = start_decoder(arena, path, diags);
  *tensor = gs_tensor_from_proto(&decoder, unpack(&decoder, &onnx__tensor_proto__descriptor, bytes));
  return !decoder.failed;
}

gs_strings gs_unheld_fields(gs_arena *arena, gs_bytes bytes) {
  gs_strings fields = {0};
  gs_inspect_wire(arena, &onnx__model_proto__descriptor, bytes, &fields);
  return fields;
}
