// SPDX-License-Identifier: GPL-2.0
/* The driver of edited.h, before its edit. */
#define EDITION 1
#include "edited.h"
