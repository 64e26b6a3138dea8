/* SPDX-License-Identifier: GPL-2.0 */
/* Runs every check of the machine, and prints a row for each. */
#ifndef DOCTOR_DOCTOR_H
#define DOCTOR_DOCTOR_H

#include "base/output.h"

/* Returns how many checks found an error. */
unsigned int doctor_print(struct output *output);

#endif
