// Kernels that map `count` floats to as many. Built with -DPLANTED, each has a fault that results hardly show.
#pragma once

#include <stddef.h>

typedef void kernel(const float *x, float *y, size_t count);

kernel twice, share, running_peak, shift, checksum;
