// SPDX-License-Identifier: GPL-2.0
/* Reads a lesson's file. */
#include "learn/lesson.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "import/text/unpack.h"
#include "learn/expected_call.h"

#define MAX_LESSON_SIZE (1 << 20)

static void append(char **text, const char *separator, const char *more)
{
	char *old = *text;

	*text = old ? xasprintf("%s%s%s", old, separator, more) : xstrdup(more);
	free(old);
}

static int set_once(char **text, const struct lesson_field *field)
{
	if (*text)
		return field_error(field, "a lesson has only one '%s:'", key_name(field->key));
	*text = xstrdup(field->value);
	return 0;
}

/* Quotes work as in a shell, and nothing is expanded. */
static int add_options(struct lesson *lesson, const struct lesson_field *field)
{
	struct buffer word = { 0 };
	char quote = 0;

	for (const char *at = field->value; *at; at++) {
		if (quote ? *at == quote : *at == '"' || *at == '\'')
			quote = quote ? 0 : *at;
		else if (quote || *at != ' ')
			buffer_putc(&word, *at);
		if (word.length && !quote && (*at == ' ' || !at[1])) {
			array_push(&lesson->options, xstrdup(buffer_string(&word)));
			word.length = 0;
		}
	}
	buffer_free(&word);
	if (*field->value != '-' || quote)
		return field_error(field, "write options of 'ktrail trace', quoted as in a shell");
	return 0;
}

static int add_expected(struct scene *scene, const struct lesson_field *field)
{
	enum key key = field->key;
	struct expected_call expected = {
		.need = key == KEY_MAYBE ? NEED_MAYBE :
			key == KEY_NEVER ? NEED_NEVER :
					   NEED_ALWAYS,
		.position = key == KEY_MEANWHILE ? POSITION_MEANWHILE :
			    key == KEY_THEN	 ? POSITION_THEN :
						   POSITION_INSIDE,
		.line = field->line,
	};

	if (!scene->expected_calls.count && key != KEY_CALL)
		return field_error(field,
				   "a scene begins with 'call:', for its outermost function");
	array_push(&scene->expected_calls, expected);
	return expected_call_add_targets(array_last(&scene->expected_calls), field);
}

static int take_scene_field(struct lesson *lesson, const struct lesson_field *field)
{
	struct scene *scene = lesson->scenes.count ? array_last(&lesson->scenes) : NULL;
	struct expected_call *expected =
		scene && scene->expected_calls.count ? array_last(&scene->expected_calls) : NULL;

	if (!scene)
		return field_error(field, "'%s:' must come after a 'scene:'", key_name(field->key));
	if (field->key == KEY_SAY) {
		append(expected ? &expected->sentence : &scene->sentence, " ", field->value);
		return 0;
	}
	if (field->key >= KEY_CALL && field->key <= KEY_THEN)
		return add_expected(scene, field);
	if (!expected)
		return field_error(field, "'%s:' must come after a 'call:'", key_name(field->key));
	return field->key == KEY_WHERE ? expected_call_add_assertions(expected, field) :
					 expected_call_add_values(expected, field);
}

static int take_field(struct lesson_field *field, void *context)
{
	struct lesson *lesson = context;

	switch (field->key) {
	case KEY_TITLE:
		return set_once(&lesson->title, field);
	case KEY_RUN:
		return set_once(&lesson->run, field);
	case KEY_OPTIONS:
		return add_options(lesson, field);
	case KEY_ABOUT:
		array_push(&lesson->paragraphs, xstrdup(field->value));
		return 0;
	case KEY_TRY:
		array_push(&lesson->exercises, xstrdup(field->value));
		return 0;
	case KEY_SETUP:
		append(&lesson->setup, "\n", field->value);
		return 0;
	case KEY_CLEANUP:
		append(&lesson->cleanup, "\n", field->value);
		return 0;
	case KEY_SCENE:
		array_push(&lesson->scenes,
			   (struct scene){ xstrdup(field->value), .line = field->line });
		return 0;
	default:
		return take_scene_field(lesson, field);
	}
}

static int check(const struct lesson *lesson)
{
	if (!lesson->title || !lesson->run || !lesson->scenes.count) {
		msg_error("%s has no '%s:'", lesson->name,
			  !lesson->title ? "title" :
			  !lesson->run	 ? "run" :
					   "scene");
		msg_hint("'ktrail learn --print sysfs' prints a lesson to start from");
		return -1;
	}
	for (size_t i = 0; i < lesson->scenes.count; i++) {
		const struct scene *scene = &lesson->scenes.items[i];

		if (!scene->expected_calls.count)
			return field_error(&(struct lesson_field){ lesson->name, scene->line },
					   "this scene has no 'call:'");
		for (size_t expected = 0; expected < scene->expected_calls.count; expected++)
			if (expected_call_check(&scene->expected_calls.items[expected],
						lesson->name))
				return -1;
	}
	return 0;
}

int lesson_parse(struct lesson *lesson, const char *name, const char *text)
{
	*lesson = (struct lesson){ xstrdup(name) };
	return fields_each(lesson->name, text, take_field, lesson) ?: check(lesson);
}

static int parse_stream(struct lesson *lesson, struct stream *stream)
{
	size_t length;
	char *text;
	int status;

	unpack_text(stream);
	length = stream_peek(stream, MAX_LESSON_SIZE + 1);
	if (stream->failed)
		return -1;
	if (length > MAX_LESSON_SIZE || (length && memchr(stream_data(stream), 0, length)))
		return msg_error("%s is not a lesson, which is plain text of at most 1 MiB",
				 stream->name);
	text = xstrndup(length ? stream_data(stream) : "", length);
	status = lesson_parse(lesson, stream->name, text);
	free(text);
	return status;
}

int lesson_read(struct lesson *lesson, const char *path)
{
	struct stream stream = { .fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), .name = path };
	int fd = stream.fd, status;

	*lesson = (struct lesson){ 0 };
	if (fd < 0)
		return msg_errno("cannot open '%s'", path);
	status = parse_stream(lesson, &stream);
	stream_free(&stream);
	close(fd);
	return status;
}

void lesson_free(struct lesson *lesson)
{
	for (size_t i = 0; i < lesson->scenes.count; i++) {
		struct scene *scene = &lesson->scenes.items[i];

		for (size_t expected = 0; expected < scene->expected_calls.count; expected++)
			expected_call_free(&scene->expected_calls.items[expected]);
		array_free(&scene->expected_calls);
		free(scene->title);
		free(scene->sentence);
	}
	array_free(&lesson->scenes);
	string_array_free(&lesson->paragraphs);
	string_array_free(&lesson->options);
	string_array_free(&lesson->exercises);
	free(lesson->name);
	free(lesson->title);
	free(lesson->setup);
	free(lesson->run);
	free(lesson->cleanup);
}
