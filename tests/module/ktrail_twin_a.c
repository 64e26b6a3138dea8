// SPDX-License-Identifier: GPL-2.0
/* The twin whose work is called by twin_a_call. */
#define TWIN_CALLER twin_a_call
#include "twin.h"
