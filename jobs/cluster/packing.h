// A test's record as it travels from the cluster.
#pragma once

#include "jobs/campaign/record.h"
#include "worker/service/protocol.h"

// The files of its example are copied to the message's blobs. The caller owns the reference.
json_t *gs_pack_record(gs_arena *arena, gs_message *message, const gs_test_record *record);
// It has no request and no evidence, and its files are the message's.
gs_test_record *gs_unpack_record(const gs_arena *parent, const gs_message *message, const json_t *json, uint64_t index);

json_t *gs_json_number(uint64_t number);
uint64_t gs_member_number(const json_t *object, const char *key); // 0 when absent
