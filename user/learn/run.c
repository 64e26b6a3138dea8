// SPDX-License-Identifier: GPL-2.0
/* Runs a lesson. It starts `ktrail record`, so the command that it shows is the one that it ran. */
#include "learn/run.h"

#include "base/alloc.h"
#include "base/message.h"
#include "learn/resolve.h"
#include "learn/sandbox.h"
#include "os/signals.h"

#define LINES_SHOWN 12

static void show_last_lines(struct buffer *text)
{
	char *rest = buffer_string(text), *line;
	size_t lines = 0;

	for (const char *at = rest; (at = strchr(at, '\n')); at++)
		lines++;
	for (; (line = strsep(&rest, "\n")); lines -= !!lines)
		if (lines <= LINES_SHOWN && *line)
			msg_hint("%s", line);
}

static int perform(struct sandbox *sandbox, const struct lesson *lesson, const char *key,
		   char *const *argv)
{
	int status = sandbox_run(sandbox, argv);

	if (status <= 0 || signals_caught())
		return status ? -1 : 0;
	msg_error("'%s:' of %s failed with status %d", key, lesson->name, status);
	show_last_lines(&sandbox->out);
	show_last_lines(&sandbox->errors);
	return -1;
}

static int run_script(struct sandbox *sandbox, const struct lesson *lesson, const char *key,
		      char *flags, char *script)
{
	return script ? perform(sandbox, lesson, key, (char *[]){ "sh", flags, script, NULL }) : 0;
}

static int record(struct lesson_run *lesson_run, struct sandbox *sandbox, struct control *control,
		  struct lesson *lesson)
{
	static const char *const start[] = { "ktrail", "record", "-o", "../calls" };
	string_array argv = { 0 };
	int status;

	for (size_t i = 0; i < ARRAY_SIZE(start); i++)
		array_push(&argv, xstrdup(start[i]));
	status = lesson_resolve(control, lesson, &argv);
	array_push(&argv, NULL);
	if (!status && !signals_caught())
		status = perform(sandbox, lesson, "run", argv.items);
	buffer_add(&lesson_run->printed, sandbox->out.data, sandbox->out.length);
	sandbox_read(sandbox, "calls", &lesson_run->recording);
	string_array_free(&argv);
	return status;
}

int lesson_run_record(struct lesson_run *lesson_run, struct control *control, struct lesson *lesson)
{
	struct sandbox sandbox;
	int status = sandbox_open(&sandbox);

	*lesson_run = (struct lesson_run){ 0 };
	if (!status) {
		status = run_script(&sandbox, lesson, "setup", "-ec", lesson->setup);
		if (!status && !signals_caught())
			status = record(lesson_run, &sandbox, control, lesson);
		/* After a failure, there may be nothing for it to undo. */
		if (status && lesson->cleanup)
			sandbox_run(&sandbox, (char *[]){ "sh", "-c", lesson->cleanup, NULL });
		else
			status |= run_script(&sandbox, lesson, "cleanup", "-c", lesson->cleanup);
	}
	sandbox_close(&sandbox);
	return signals_caught() ? -1 : status;
}

void lesson_run_free(struct lesson_run *lesson_run)
{
	buffer_free(&lesson_run->recording);
	buffer_free(&lesson_run->printed);
}
