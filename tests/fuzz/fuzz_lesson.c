// SPDX-License-Identifier: GPL-2.0
/* Lessons, which are only parsed: their scripts never run. */
#include <stdlib.h>

#include "base/alloc.h"
#include "fuzz.h"
#include "learn/lesson.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = xstrndup((const char *)data, size);
	struct lesson lesson;

	if (!lesson_parse(&lesson, "the lesson", text) && !lesson.run)
		abort();
	lesson_free(&lesson);
	free(text);
	return 0;
}
