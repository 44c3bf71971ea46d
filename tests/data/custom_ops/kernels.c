#include "kernels.h"

#include <pthread.h>
#include <stdlib.h>

#ifdef PLANTED
enum { FAULTY = 1 };
#else
enum { FAULTY = 0 };
#endif

enum { TILE = 16 };

// The fault: after a whole tile, the last one is written whole too.
void twice(const float *x, float *y, size_t count) {
  for (size_t start = 0; start < count; start += TILE)
    for (size_t i = start; i < start + TILE && (i < count || (FAULTY && start)); i++)
      y[i] = i < count ? 2 * x[i] : 0;
}

typedef struct half {
  size_t count, *total;
  pthread_mutex_t *lock;
} half;

static void *count_half(void *data) {
  const half *own = data;
  if (!FAULTY)
    pthread_mutex_lock(own->lock);
  *own->total += own->count;
  if (!FAULTY)
    pthread_mutex_unlock(own->lock);
  return NULL;
}

// The fault: two threads add to one total without the lock.
void share(const float *x, float *y, size_t count) {
  size_t total = 0;
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  half first = {count / 2, &total, &lock}, second = {count - count / 2, &total, &lock};
  pthread_t other;
  int failed = count < 2 || pthread_create(&other, NULL, count_half, &first);
  count_half(&second);
  if (!failed)
    pthread_join(other, NULL);
  pthread_mutex_destroy(&lock);
  for (size_t i = 0; i < count; i++)
    y[i] = x[i] / (float)count;
}

// The fault: the first element is compared with a peak that nothing has set.
void running_peak(const float *x, float *y, size_t count) {
  volatile float *peak = malloc(sizeof *peak);
  if (!peak)
    abort();
  if (!FAULTY)
    *peak = 0;
  for (size_t i = 0; i < count; i++) {
    if (x[i] > *peak || i == 0)
      *peak = x[i];
    y[i] = *peak;
  }
  free((void *)peak);
}

// The fault: the first element of the result is never written.
void shift(const float *x, float *y, size_t count) {
  for (size_t i = FAULTY; i < count; i++)
    y[i] = i ? x[i - 1] : 0;
}

// The fault: the product is signed, and overflows.
void checksum(const float *x, float *y, size_t count) {
  int sum = 1;
  for (size_t i = 0; i < count; i++) {
    sum = FAULTY ? sum * 1021 : (int)((unsigned)sum * 1021);
    y[i] = x[i] + (float)(sum & 7);
  }
}
