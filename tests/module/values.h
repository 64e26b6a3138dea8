/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of ktrail_values share. */
#ifndef KTRAIL_TEST_VALUES_H
#define KTRAIL_TEST_VALUES_H

#include "shapes.h"

void call_other_namesakes(void);

#endif
