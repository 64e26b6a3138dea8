// SPDX-License-Identifier: GPL-2.0
/* ktrail learn: runs a lesson's workload, traces it, and explains its calls. */
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/pager.h"
#include "base/suggest.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/input.h"
#include "commands/options/view.h"
#include "learn/render.h"
#include "learn/run.h"
#include "learn/workloads.h"
#include "os/signals.h"
#include "recording/destination.h"

/* A run can go another way by chance, as when a softirq is left to a thread. */
#define TAKES 3

struct settings {
	ARRAY(const char *) outputs;
	const char *save;
	const char *from;
	const char *answers; /* the last of the outputs, or NULL */
	int workload;
	bool print;
	bool worksheet;
	bool no_pager;
};

struct session {
	const struct settings *settings;
	struct lesson lesson;
	struct lesson_run lesson_run;
	struct forest forest;
	struct walkthrough walkthrough;
	ARRAY(struct output) outputs;
};

static int print(const struct settings *settings, const char *text)
{
	struct output output;

	if (output_open(&output, settings->outputs.items[0]))
		return -1;
	buffer_puts(&output.text, text);
	return MIN(output_close(&output), 0);
}

static int list_lessons(const struct settings *settings)
{
	struct buffer text = { 0 };
	int status = 0;

	for (const struct builtin_lesson *at = builtin_lessons; at->name && !status; at++) {
		struct lesson lesson;

		status = lesson_parse(&lesson, at->name, at->text);
		buffer_printf(&text, "%-9s %s\n", at->name, lesson.title ?: "");
		lesson_free(&lesson);
	}
	status = status ?: print(settings, buffer_string(&text));
	if (!status)
		msg_status("'sudo ktrail learn %s' runs the first", builtin_lessons[0].name);
	buffer_free(&text);
	return status;
}

static const struct builtin_lesson *find_builtin(const char *name)
{
	for (const struct builtin_lesson *at = builtin_lessons; at->name; at++)
		if (!strcmp(at->name, name))
			return at;
	return NULL;
}

static _Noreturn void refuse_name(const char *name)
{
	struct suggestions near = { .typed = name };

	for (const struct builtin_lesson *at = builtin_lessons; at->name; at++)
		suggest_consider(&near, at->name);
	msg_error("there is no built-in lesson '%s'", name);
	suggest_print(&near, "");
	msg_hint("'ktrail learn' lists them; give a lesson of your own by its path");
	exit(MISUSE_STATUS);
}

static int read_recording(struct session *session, char *path)
{
	struct input_set input_set;
	int status;

	if (input_set_open_all(&input_set, &path, 1, NULL))
		return -1;
	status = input_set_replay(&input_set, handoff_forest_sink_new(&session->forest));
	if (!status && session->settings->from)
		input_set_remark(&input_set);
	status = input_set_close(&input_set, status);
	if (!status)
		walkthrough_make(&session->walkthrough, &session->lesson, &session->forest);
	return status;
}

static int read_take(struct session *session)
{
	const struct buffer *recording = &session->lesson_run.recording;
	int fd = memfd_create("calls", MFD_CLOEXEC), status;
	char *path;

	if (fd < 0 || write_fully(fd, recording->data, recording->length))
		die("cannot keep the recording: %m");
	path = xasprintf("/proc/self/fd/%d", fd);
	status = read_recording(session, path);
	session->walkthrough.printed = buffer_string(&session->lesson_run.printed);
	close(fd);
	free(path);
	return status;
}

static void forget_take(struct session *session)
{
	walkthrough_free(&session->walkthrough);
	forest_free(&session->forest);
	lesson_run_free(&session->lesson_run);
}

static int run_takes(struct session *session)
{
	struct control control;
	int status = control_connect(&control, true);

	if (status)
		msg_hint(
			"in ktrail's source tree, 'make learn' runs the lessons in a guest instead");
	signals_catch();
	for (int takes = 0; !status && takes < TAKES; takes++) {
		forget_take(session);
		status = lesson_run_record(&session->lesson_run, &control, &session->lesson) ?:
				 read_take(session);
		if (!session->walkthrough.worth_retrying)
			break;
	}
	signals_restore();
	control_close(&control);
	return status;
}

static int trace_lesson(struct session *session)
{
	const struct buffer *recording = &session->lesson_run.recording;
	const char *path = session->settings->save;
	struct destination destination;
	int status;

	if (!path)
		return run_takes(session);
	status = destination_check(&destination, path) ?: run_takes(session);
	if (!status)
		status = destination_start(&destination, recording->data, recording->length) ?:
				 destination_close(&destination);
	destination_free(&destination);
	return MIN(status, 0);
}

static bool is_file(int fd, const char *path)
{
	struct stat a, b;

	return path && !fstat(fd, &a) && !stat(path, &b) && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static struct edition edition_of(const struct settings *settings, size_t output)
{
	if (!settings->answers)
		return (struct edition){ true, settings->worksheet, settings->worksheet };
	if (output + 1 < settings->outputs.count)
		return (struct edition){ .scenes = true, .blanks = true };
	return (struct edition){ .answers = true };
}

static int open_outputs(struct session *session, const char *lesson_path)
{
	const struct settings *settings = session->settings;

	for (size_t i = 0; i < settings->outputs.count; i++) {
		struct output output;

		if (output_open(&output, settings->outputs.items[i]))
			return -1;
		array_push(&session->outputs, output);
		if (output.fd != STDOUT_FILENO && edition_of(settings, i).scenes &&
		    is_file(output.fd, settings->answers))
			return msg_error("the answers would overwrite '%s'; give them another name",
					 settings->outputs.items[i]);
		if (is_file(output.fd, lesson_path) || is_file(output.fd, settings->from) ||
		    is_file(output.fd, settings->save))
			return msg_error("the output would overwrite '%s'; give -o another name",
					 settings->outputs.items[i]);
	}
	return 0;
}

static int close_outputs(struct session *session, int status)
{
	const struct settings *settings = session->settings;

	for (size_t i = 0; i < session->outputs.count; i++) {
		const char *suffix = strrchr(settings->outputs.items[i], '.') ?: "";
		struct output *output = &session->outputs.items[i];

		if (status) {
			output_abandon(output);
			continue;
		}
		if (!strcasecmp(suffix, ".html") || !strcasecmp(suffix, ".htm"))
			render_page(&session->walkthrough, edition_of(settings, i), output);
		else
			render_text(&session->walkthrough, edition_of(settings, i), output);
		if (!settings->no_pager)
			pager_use(output);
		status = MIN(output_close(output), 0);
	}
	array_free(&session->outputs);
	return status;
}

/* A scene that differs is still worth reading, but one that is missing is a failure. */
static int judge(const struct walkthrough *walkthrough)
{
	int status = 0;

	for (size_t i = 0; i < walkthrough->scene_results.count; i++) {
		const struct scene_result *result = &walkthrough->scene_results.items[i];

		if (!result->timeline.lines.count)
			status = msg_error("scene %zu did not happen: %s", i + 1,
					   result->mismatches.items[0]);
		for (size_t j = 0; result->timeline.lines.count && j < result->mismatches.count;
		     j++)
			msg_warning("in scene %zu, %s", i + 1, result->mismatches.items[j]);
	}
	return status;
}

static int teach(const struct settings *settings, const char *name)
{
	const struct builtin_lesson *builtin = find_builtin(name);
	struct session session = { settings };
	int status;

	if (!builtin && (settings->print || (!strpbrk(name, "/.") && access(name, F_OK))))
		refuse_name(name);
	if (settings->print)
		return print(settings, builtin->text);
	status = builtin ? lesson_parse(&session.lesson, name, builtin->text) :
			   lesson_read(&session.lesson, name);
	status = status ?: open_outputs(&session, builtin ? NULL : name);
	if (!status)
		status = settings->from ? read_recording(&session, (char *)settings->from) :
					  trace_lesson(&session);
	status = close_outputs(&session, status) ?: judge(&session.walkthrough);
	forget_take(&session);
	lesson_free(&session.lesson);
	return signals_caught() ? 128 + signals_caught() : status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { .workload = -1 };
	struct arguments arguments = command_parse(&learn_command, argc, argv, &settings);
	int status;

	settings.worksheet |= !!settings.answers;
	if (arguments.count > (settings.workload < 0))
		command_misuse(&learn_command, "name one lesson, or one --workload");
	if (!arguments.count &&
	    (settings.print || settings.from || settings.save || settings.worksheet))
		command_misuse(&learn_command, "name a lesson; 'ktrail learn' lists them");
	if (settings.print + !!settings.from + !!settings.save > 1)
		command_misuse(&learn_command, "give only one of --print, --save and --from");
	if (settings.print && settings.worksheet)
		command_misuse(&learn_command, "--print gives the lesson's file, not a worksheet");
	if (!settings.outputs.count)
		array_push(&settings.outputs, "-");
	if (settings.answers)
		array_push(&settings.outputs, settings.answers);
	if (settings.workload >= 0)
		status = workload_run(settings.workload);
	else
		status = arguments.count ? teach(&settings, arguments.operands[0]) :
					   list_lessons(&settings);
	array_free(&settings.outputs);
	return status;
}

static int add_output(void *field, const char *option, const char *value)
{
	struct settings *settings = field;

	array_push(&settings->outputs, value);
	return option_string(array_last(&settings->outputs), option, value);
}

static int set_workload(void *field, const char *option, const char *value)
{
	*(int *)field = option_choose(option, value, workload_names);
	return MIN(*(int *)field, 0);
}

static const struct option_spec options[] = {
	{ "output", 'o', "FILE", "write to FILE, as a handout if it ends in .html; may be repeated",
	  add_output, 0 },
	{ "worksheet", 0, NULL, "leave the calls' sentences blank, and list them at the end",
	  option_flag, offsetof(struct settings, worksheet) },
	{ "answers", 0, "FILE", "make a worksheet, and write its answers to FILE instead",
	  option_string, offsetof(struct settings, answers) },
	{ "save", 0, "FILE", "keep the recording too, for tree, flame and diff", option_string,
	  offsetof(struct settings, save) },
	{ "from", 0, "FILE", "run nothing, and tell the lesson from this recording; needs no root",
	  option_string, offsetof(struct settings, from) },
	{ "print", 0, NULL, "print a built-in lesson's file, to copy and change", option_flag,
	  offsetof(struct settings, print) },
	{ "workload", 0, "NAME", "only run the small program of a built-in lesson", set_workload,
	  offsetof(struct settings, workload) },
	{ 0 },
};

static const struct example examples[] = {
	{ "ktrail learn", "the lessons" },
	{ "sudo ktrail learn sysfs", "how reading a file in /sys reaches the code behind it" },
	{ "sudo ktrail learn tcp -o tcp.html", "a handout" },
	{ "sudo ktrail learn futex --worksheet -o futex.html", "one with blanks to fill in" },
	{ "ktrail learn --print pipe -o mine.lesson", "a copy to change" },
	{ "sudo ktrail learn ./mine.lesson", "run it" },
	{ 0 },
};

const struct command learn_command = {
	.name = "learn",
	.summary = "follow a path through the running kernel, with explanations",
	.usage = "[OPTION...] [LESSON]",
	.description =
		"Runs a tiny workload, traces it, and shows the calls that matter with a sentence\n"
		"for each, and the command that traces them unaided. Needs root. Without a LESSON,\n"
		"lists the built-in ones.\n"
		"\nLESSON may be the path of a file. Its commands run as root, so read it first. Its\n"
		"keys are title, about, setup, run, cleanup, options and try; then each scene has\n"
		"say, call, maybe, never, meanwhile and then; and each function say, entry, return\n"
		"and where.\n",
	.groups = (const struct option_group[]){ { "Options", options, 0 },
						 { "Options", pager_option_specs,
						   offsetof(struct settings, no_pager) },
						 { 0 } },
	.examples = examples,
	.run = run,
};
