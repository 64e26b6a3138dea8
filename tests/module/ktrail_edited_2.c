// SPDX-License-Identifier: GPL-2.0
/* The driver of edited.h, after its edit. */
#define EDITION 2
#include "edited.h"
