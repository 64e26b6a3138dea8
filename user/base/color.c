// SPDX-License-Identifier: GPL-2.0
/* Decides whether output is coloured: only on a terminal that can, and never with NO_COLOR. */
#include "base/color.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool color_wanted(int fd)
{
	const char *refusal = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");

	return !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb")) && isatty(fd);
}
