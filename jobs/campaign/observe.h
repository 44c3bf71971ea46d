// What a sanitizer and the measuring of coverage add to a campaign: tallies and settings.
#pragma once

#include "jobs/campaign/record.h"

#define GS_TALLY_CHECKED "checked"     // tests without a defect, by what the sanitizer checked in them
#define GS_TALLY_UNCHECKED "unchecked" // tests, by why it did not
#define GS_TALLY_IGNORED "ignored"     // tests, by the report that was noise

// As gs_try, and marks the record with what the tools saw. None of it goes into the digest.
gs_trial gs_try_observed(gs_test_record *record, const gs_bench *bench, const gs_test *test);
// Appends the settings of the tools and the custom operators.
bool gs_add_tool_settings(gs_arena *arena, const gs_worker_options *worker, gs_settings *settings, gs_diags *diags);
