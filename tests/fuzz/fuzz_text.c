// SPDX-License-Identifier: GPL-2.0
/* Every importer of text. The seeds decide which. */
#include <stdlib.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* perf and trace-cmd are not under test. */
	setenv("PATH", "/nonexistent", 1);
	fuzz_view(data, size);
	return 0;
}
