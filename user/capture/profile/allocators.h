/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the malloc family wherever the profiled processes may get it from. */
#ifndef CAPTURE_PROFILE_ALLOCATORS_H
#define CAPTURE_PROFILE_ALLOCATORS_H

#include "capture/profile/plan.h"

/* Adds probes to the plan's rule. Returns 0, or -1 after reporting the error. */
int allocators_probe(struct profile_plan *plan);

#endif
