// A child process with one channel, whose output is captured and whose time and memory are watched.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "ir/tensor.h"

typedef struct gs_process {
  pid_t pid;     // 0 when none is running
  pid_t watched; // whose memory counts, with its descendants': the child, or the process that it has handed the work to
  int channel, log;
  uint64_t memory;              // the most that may be resident; 0 for no limit
  double seconds_left;          // of waiting; the caller sets it before each exchange
  const atomic_bool *cancelled; // another thread may set it to end any wait
  bool fixed_addresses;         // start it without randomised addresses, where the system allows that
  pthread_t trimmer;            // keeps the log short, also between jobs
  int trimmer_stop;             // an event
  double cpu_seconds;           // of the children that have been stopped
} gs_process;

typedef enum gs_transfer {
  GS_TRANSFERRED,
  GS_CLOSED, // the child has closed its channel, most likely by ending
  GS_OUT_OF_TIME,
  GS_OUT_OF_MEMORY,
  GS_CANCELLED,
  GS_GARBLED, // what it sent breaks the protocol
} gs_transfer;

// Runs `command`, found by PATH, with `environment` (NAME=value) on top of ours. The child has the channel as
// descriptor 3, the log as 1 and 2, and nothing else of ours. It dies when the calling thread ends, however that
// happens. False, with errno set, when no process could be made; a command that cannot be run shows as GS_CLOSED.
bool gs_process_start(gs_arena *arena, gs_process *process, const gs_strings *command, const gs_strings *environment);
gs_transfer gs_process_send(gs_process *process, const void *data, size_t size);
// Waits for at least one byte.
gs_transfer gs_process_receive(gs_process *process, void *buffer, size_t capacity, size_t *size);
// The end of what the child has printed since the last call.
const char *gs_process_take_log(gs_arena *arena, gs_process *process);
// The CPU time of all its children so far, with their descendants. That of a running one counts in clock ticks.
double gs_process_cpu_seconds(const gs_process *process);
// Gives the child `grace` seconds to end by itself, kills it and what it started, and returns its wait status. `log`,
// if not NULL, gets its last words.
int gs_process_stop(gs_arena *arena, gs_process *process, double grace, const char **log);

// Runs a program to its end, and returns its standard output. NULL, with its last words in `*problem`, unless it
// succeeds. `cancelled` may be NULL.
const char *gs_program_output(gs_arena *arena, const gs_strings *command, const atomic_bool *cancelled,
                              const char **problem);
