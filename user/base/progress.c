// SPDX-License-Identifier: GPL-2.0
/* Shows on a terminal's stderr how far a long job has got. */
#include "base/progress.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/output.h"
#include "base/units.h"

#define FIRST_DELAY (500 * NS_PER_MS)
#define INTERVAL (100 * NS_PER_MS)
#define ERASE "\r\033[K"

static bool shown;

void progress_start(struct progress *progress, uint64_t total)
{
	const char *terminal = getenv("TERM");

	*progress = (struct progress){ .total = total };
	if (isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb")))
		progress->due = monotonic_ns() + FIRST_DELAY;
}

static void draw(const struct progress *progress)
{
	struct buffer line = { 0 };

	buffer_printf(&line, ERASE "ktrail: read %s", format_size(progress->done).text);
	if (progress->total >= progress->done)
		buffer_printf(&line, " of %s (%.0f%%)", format_size(progress->total).text,
			      100.0 * (double)progress->done / (double)progress->total);
	write_fully(STDERR_FILENO, line.data, line.length);
	buffer_free(&line);
	shown = true;
}

void progress_add(struct progress *progress, uint64_t bytes)
{
	progress->done += bytes;
	if (!bytes || !progress->due || monotonic_ns() < progress->due)
		return;
	/* A job in the background must not write over the prompt. */
	if (tcgetpgrp(STDERR_FILENO) < 0 || tcgetpgrp(STDERR_FILENO) == getpgrp())
		draw(progress);
	progress->due = monotonic_ns() + INTERVAL;
}

void progress_clear(void)
{
	if (shown)
		write_fully(STDERR_FILENO, ERASE, strlen(ERASE));
	shown = false;
}
