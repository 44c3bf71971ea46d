// Calls a function from another thread once this thread has used so much CPU time. A busy machine does not hasten it.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

typedef struct gs_watchdog {
  void (*bark)(void *data);
  void *data;
  clockid_t clock;
  double deadline;
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t stopping;
  bool started, stopped, barked;
} gs_watchdog;

// It barks again every so often until it is stopped. If no thread can be started, it never does.
void gs_watchdog_start(gs_watchdog *dog, double seconds, void (*bark)(void *data), void *data);
// Returns whether it barked. It will not after this.
bool gs_watchdog_stop(gs_watchdog *dog);
