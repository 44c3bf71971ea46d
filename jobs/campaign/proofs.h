// Proof inside a campaign: which kind of change a test shows, and whether the compiler's graph equals the test's.
#pragma once

#include "jobs/campaign/record.h"

// Sets the record's `change`. It comes after the test's triage.
void gs_note_change(gs_test_record *record, gs_lane *lane, const gs_test *test, const gs_trial *trial);
// Sets the record's `proof`. If inputs that the prover finds make the compiler fail, it also sets `finding`, and
// returns true.
bool gs_prove_change(gs_test_record *record, gs_lane *lane, const gs_test *test);
