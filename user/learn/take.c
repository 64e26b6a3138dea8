// SPDX-License-Identifier: GPL-2.0
/* One run of a lesson. It starts `ktrail record`, so the command that it shows is the one it ran. */
#include "learn/take.h"

#include "base/alloc.h"
#include "base/message.h"
#include "learn/cast.h"
#include "learn/stage.h"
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

static int perform(struct stage *stage, const struct lesson *lesson, const char *key,
		   char *const *argv)
{
	int status = stage_run(stage, argv);

	if (status <= 0 || signals_caught())
		return status ? -1 : 0;
	msg_error("'%s:' of %s failed with status %d", key, lesson->name, status);
	show_last_lines(&stage->out);
	show_last_lines(&stage->errors);
	return -1;
}

static int run_script(struct stage *stage, const struct lesson *lesson, const char *key,
		      char *flags, char *script)
{
	return script ? perform(stage, lesson, key, (char *[]){ "sh", flags, script, NULL }) : 0;
}

static int record(struct take *take, struct stage *stage, struct control *control,
		  struct lesson *lesson)
{
	static const char *const start[] = { "ktrail", "record", "-o", "../calls" };
	string_array argv = { 0 };
	int status;

	for (size_t i = 0; i < ARRAY_SIZE(start); i++)
		array_push(&argv, xstrdup(start[i]));
	status = cast_lesson(control, lesson, &argv);
	array_push(&argv, NULL);
	if (!status && !signals_caught())
		status = perform(stage, lesson, "run", argv.items);
	buffer_add(&take->printed, stage->out.data, stage->out.length);
	stage_read(stage, "calls", &take->recording);
	string_array_free(&argv);
	return status;
}

int take_run(struct take *take, struct control *control, struct lesson *lesson)
{
	struct stage stage;
	int status = stage_open(&stage);

	*take = (struct take){ 0 };
	if (!status) {
		status = run_script(&stage, lesson, "setup", "-ec", lesson->setup);
		if (!status && !signals_caught())
			status = record(take, &stage, control, lesson);
		/* After a failure, there may be nothing for it to undo. */
		if (status && lesson->cleanup)
			stage_run(&stage, (char *[]){ "sh", "-c", lesson->cleanup, NULL });
		else
			status |= run_script(&stage, lesson, "cleanup", "-c", lesson->cleanup);
	}
	stage_close(&stage);
	return signals_caught() ? -1 : status;
}

void take_free(struct take *take)
{
	buffer_free(&take->recording);
	buffer_free(&take->printed);
}
