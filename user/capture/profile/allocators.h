/* SPDX-License-Identifier: GPL-2.0 */
/* Finds malloc() and its relatives in the profiled programs and libraries, for uprobes. */
#ifndef CAPTURE_PROFILE_ALLOCATORS_H
#define CAPTURE_PROFILE_ALLOCATORS_H

#include "capture/profile/plan.h"

/* Adds probes to the plan's rule. Returns 0, or -1 after reporting the error. */
int allocators_probe(struct profile_plan *plan);

#endif
