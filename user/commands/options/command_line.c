// SPDX-License-Identifier: GPL-2.0
/* Keeps ktrail's own command line, for recordings and captions. */
#include "commands/options/command_line.h"

#include <ctype.h>
#include <stdbool.h>

#include "base/buffer.h"

static struct buffer typed_line;

static bool needs_quotes(const char *word)
{
	if (!*word)
		return true;
	for (; *word; word++)
		if (!isalnum((unsigned char)*word) && !strchr("%+,-./:=@_", *word))
			return true;
	return false;
}

static void add_word(struct buffer *line, const char *word)
{
	if (!needs_quotes(word)) {
		buffer_printf(line, " %s", word);
		return;
	}
	buffer_puts(line, " '");
	for (; *word; word++) {
		if (*word == '\'')
			buffer_puts(line, "'\\'");
		buffer_putc(line, *word);
	}
	buffer_putc(line, '\'');
}

void command_line_set(int argc, char **argv)
{
	buffer_puts(&typed_line, "ktrail");
	for (int i = 1; i < argc; i++)
		add_word(&typed_line, argv[i]);
}

const char *command_line(void)
{
	return buffer_string(&typed_line);
}
