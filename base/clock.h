// Wall time, for limits and progress. No result may depend on it.
#pragma once

// Seconds since some moment in the past; never goes back.
double gs_now(void);
// The CPU time of the calling thread.
double gs_thread_seconds(void);
