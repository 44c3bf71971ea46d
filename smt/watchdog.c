#include "smt/watchdog.h"

enum { NANOSECONDS = 1000000000, NAP = NANOSECONDS / 20 };

static double seconds_on(clockid_t clock) {
  struct timespec now = {0};
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / NANOSECONDS;
}

static void *watch(void *argument) {
  gs_watchdog *dog = argument;
  pthread_mutex_lock(&dog->lock);
  while (!dog->stopped) {
    if (seconds_on(dog->clock) >= dog->deadline) {
      dog->barked = true;
      dog->bark(dog->data);
    }
    struct timespec wake;
    clock_gettime(CLOCK_MONOTONIC, &wake);
    wake = (struct timespec){wake.tv_sec + (wake.tv_nsec + NAP) / NANOSECONDS, (wake.tv_nsec + NAP) % NANOSECONDS};
    pthread_cond_clockwait(&dog->stopping, &dog->lock, CLOCK_MONOTONIC, &wake);
  }
  pthread_mutex_unlock(&dog->lock);
  return NULL;
}

void gs_watchdog_start(gs_watchdog *dog, double seconds, void (*bark)(void *data), void *data) {
  *dog = (gs_watchdog){bark, data, .lock = PTHREAD_MUTEX_INITIALIZER, .stopping = PTHREAD_COND_INITIALIZER};
  if (pthread_getcpuclockid(pthread_self(), &dog->clock) != 0)
    return;
  dog->deadline = seconds_on(dog->clock) + seconds;
  dog->started = pthread_create(&dog->thread, NULL, watch, dog) == 0;
}

bool gs_watchdog_stop(gs_watchdog *dog) {
  pthread_mutex_lock(&dog->lock);
  dog->stopped = true;
  pthread_cond_signal(&dog->stopping);
  pthread_mutex_unlock(&dog->lock);
  if (dog->started)
    pthread_join(dog->thread, NULL);
  return dog->barked;
}
