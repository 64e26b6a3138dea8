/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal as a grid of text and a source of keys. Only screen.c knows ncurses. */
#ifndef VIEWS_TUI_SCREEN_H
#define VIEWS_TUI_SCREEN_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

/* A style is one of the first, or STYLE_RGB(), with any of the last two. */
enum {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_ERROR,
	STYLE_WAIT,
	STYLE_LINK,
	STYLE_INTERRUPT,
	STYLE_FILLED,
	STYLE_REVERSE = 0x10,
	STYLE_MATCH = 0x20,
};

/* Dark text on this colour, or on the nearest that the terminal has. */
#define STYLE_RGB(rgb) (STYLE_FILLED | (uint32_t)(rgb) << 8)

/* Any other key is its character. The keys of less for moving are turned into these. */
enum input {
	INPUT_NONE = 0x200000,
	INPUT_UP,
	INPUT_DOWN,
	INPUT_LEFT,
	INPUT_RIGHT,
	INPUT_PAGE_UP,
	INPUT_PAGE_DOWN,
	INPUT_HALF_UP,
	INPUT_HALF_DOWN,
	INPUT_HOME,
	INPUT_END,
	INPUT_ENTER,
	INPUT_BACK,
	INPUT_PREVIOUS_TAB,
	INPUT_REDRAW,
	INPUT_HANGUP,
};

/* For the help of each command. */
#define SCREEN_KEYS_HELP                        \
	"  j k, arrows   down, up\n"            \
	"  Space b, d u  a page, half a page\n" \
	"  g G           the start, the end\n"

/*
 * screen_check() says before any work whether there is a terminal to draw on; `instead` is the
 * command to suggest if not. Between open and close, messages wait. They return 0 or -1.
 */
int screen_check(const char *instead);
int screen_open(bool color);
void screen_close(void);

int screen_rows(void);
int screen_columns(void);
bool screen_has_color(void);

void screen_erase(void);
void screen_fill(int y, int x, int width, uint32_t style);

/* Text must be safe for a terminal. Each returns the column after what fitted in `width`. */
int screen_put(int y, int x, int width, uint32_t style, const char *text);
int screen_put_label(int y, int x, int width, uint32_t style, const char *label);
int screen_printf(int y, int x, uint32_t style, const char *format, ...) PRINTF_LIKE(4, 5);

/* Shows what was drawn, and takes a key. */
int screen_key(bool wait);
bool screen_key_waits(void);

/* Reads a line on the last row, after `prompt`. False if the user gave up. */
bool screen_prompt(const char *prompt, struct buffer *line);

#endif
