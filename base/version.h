#pragma once

#define GS_VERSION "0.1.0"
