// SPDX-License-Identifier: GPL-2.0
/* Namesakes of two functions in values.c: one with another prototype, and one with the same. */
#include "values.h"

static opaque long value_namesake(const char *text, long width)
{
	return width;
}

static opaque int value_alike(int count)
{
	return count;
}

void call_other_namesakes(void)
{
	value_namesake(NULL, 22);
	value_alike(2);
}
