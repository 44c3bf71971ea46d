// The findings on a campaign's page: their ranking, and a card for each with its model drawn before and after.
#pragma once

#include "jobs/campaign/report/summary.h"

void gs_print_page_findings(gs_text *out, const gs_summary *summary);
