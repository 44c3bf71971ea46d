#pragma once

#define GS_VERSION "0.2.0"
