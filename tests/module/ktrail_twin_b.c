// SPDX-License-Identifier: GPL-2.0
/* The twin whose work is called by twin_b_call. */
#define TWIN_CALLER twin_b_call
#include "twin.h"
