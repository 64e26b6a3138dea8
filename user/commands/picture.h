/* SPDX-License-Identifier: GPL-2.0 */
/* Draws a flame graph as an SVG or a web page, for flame and diff, and defines its options. */
#ifndef COMMANDS_PICTURE_H
#define COMMANDS_PICTURE_H

#include "commands/merged_input.h"
#include "views/flame/flame.h"

enum picture_format {
	PICTURE_UNKNOWN,
	PICTURE_SVG,
	PICTURE_HTML,
	PICTURE_TEXT,
};

struct picture_settings {
	struct flame_options flame;
	enum picture_format format;
	uint64_t max_calls;
};

extern const struct option_spec picture_options[];

/* By its suffix. The path may be NULL. */
enum picture_format picture_format_of(const char *path);

/* The one that was asked for, by option or by name. Exits if the name is that of an image. */
enum picture_format picture_format(const struct command *command, const char *path,
				   const struct picture_settings *picture);

/* Reads the inputs and draws a page, or for any other format an SVG. Returns 0 or -1. */
int picture_draw(struct merged_input_settings *settings, const struct picture_settings *picture,
		 const struct arguments *arguments);

#endif
