/* SPDX-License-Identifier: GPL-2.0 */
/* Tiny programs for the lessons whose steps a shell cannot take, or not in a sure order. */
#ifndef LEARN_WORKLOADS_H
#define LEARN_WORKLOADS_H

/* Ends with NULL. */
extern const char *const workload_names[];

/* Returns 0, or -1 after reporting the error. */
int workload_run(int index);

#endif
