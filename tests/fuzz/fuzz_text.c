// SPDX-License-Identifier: GPL-2.0
/* perf script text, folded stacks and function_graph text. The seeds decide which. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_view(data, size);
	return 0;
}
