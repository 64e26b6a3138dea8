// SPDX-License-Identifier: GPL-2.0
/* The terminal as a grid of text and a source of keys, by ncurses. */
#include "views/tui/screen.h"

#include <curses.h>
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

#include "base/message.h"
#include "base/output.h"
#include "views/label.h"

#define ESCAPE 033
#define DELETE 0177
#define CONTROL(letter) ((letter)&037)
#define ESCAPE_DELAY_MS 25
#define STYLE_BASE 0x0f
#define CUBE_START 16 /* xterm's 6 x 6 x 6 colours */
#define FIRST_FILL_PAIR STYLE_FILLED

/* ncurses has one current terminal, and so has this file. */
static struct {
	SCREEN *curses;
	FILE *keyboard;
	bool color;
	int messages; /* stands in for stderr; -1 if that is no terminal */
	int real_stderr;
} terminal;

int screen_check(const char *instead)
{
	if (isatty(STDOUT_FILENO))
		return 0;
	msg_error("standard output is not a terminal");
	msg_hint("'%s' prints text for a pipe or a file", instead);
	return -1;
}

static void hold_messages(void)
{
	terminal.messages = isatty(STDERR_FILENO) ? memfd_create("messages", MFD_CLOEXEC) : -1;
	if (terminal.messages < 0)
		return;
	terminal.real_stderr = dup(STDERR_FILENO);
	dup2(terminal.messages, STDERR_FILENO);
}

static void release_messages(void)
{
	char text[BUFSIZ];
	ssize_t length;

	if (terminal.messages < 0)
		return;
	dup2(terminal.real_stderr, STDERR_FILENO);
	for (off_t at = 0; (length = pread(terminal.messages, text, sizeof(text), at)) > 0;
	     at += length)
		write_fully(STDERR_FILENO, text, length);
	close(terminal.real_stderr);
	close(terminal.messages);
}

static void start_colors(void)
{
	start_color();
	use_default_colors();
	init_pair(STYLE_ERROR, COLOR_RED, -1);
	init_pair(STYLE_WAIT, COLOR_YELLOW, -1);
	init_pair(STYLE_LINK, COLOR_CYAN, -1);
	init_pair(STYLE_INTERRUPT, COLOR_MAGENTA, -1);
}

int screen_open(bool color)
{
	terminal.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!terminal.keyboard)
		return msg_errno("cannot read keys from /dev/tty");
	(void)setlocale(LC_CTYPE, "");
	terminal.curses = newterm(NULL, stdout, terminal.keyboard);
	if (!terminal.curses || !tigetstr("cup")) {
		terminal.messages = -1;
		screen_close();
		msg_error("cannot draw on a terminal of the type '%s'", getenv("TERM") ?: "");
		msg_hint("set TERM to one that terminfo describes, such as xterm or vt100");
		return -1;
	}
	hold_messages();
	atexit(screen_close);
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
	set_escdelay(ESCAPE_DELAY_MS);
	terminal.color = color && has_colors();
	if (terminal.color)
		start_colors();
	return 0;
}

void screen_close(void)
{
	if (!terminal.curses)
		return;
	endwin();
	delscreen(terminal.curses);
	terminal.curses = NULL;
	if (terminal.keyboard != stdin)
		fclose(terminal.keyboard);
	release_messages();
}

int screen_rows(void)
{
	return LINES;
}

int screen_columns(void)
{
	return COLS;
}

bool screen_has_color(void)
{
	return terminal.color;
}

/* The cube's levels are 0, 95, 135, 175, 215 and 255. */
static int cube_level(uint32_t part)
{
	return part < 48 ? 0 : part < 115 ? 1 : (int)(part - 35) / 40;
}

static short fill_pair(uint32_t rgb)
{
	uint32_t red = rgb >> 16, green = rgb >> 8 & 0xff, blue = rgb & 0xff;
	uint32_t bright = MAX(red, MAX(green, blue)) * 2 / 3;
	int color = (red > bright) * COLOR_RED + (green > bright) * COLOR_GREEN +
		    (blue > bright) * COLOR_BLUE;

	if (COLORS == 256)
		color = CUBE_START + 36 * cube_level(red) + 6 * cube_level(green) +
			cube_level(blue);
	init_pair(FIRST_FILL_PAIR + color, COLORS == 256 ? CUBE_START : COLOR_BLACK, color);
	return FIRST_FILL_PAIR + color;
}

static void use_style(uint32_t style)
{
	static const attr_t plain[] = { [STYLE_BOLD] = A_BOLD,
					[STYLE_DIM] = A_DIM,
					[STYLE_ERROR] = A_BOLD,
					[STYLE_FILLED] = A_NORMAL };
	uint32_t base = style & STYLE_BASE;
	short pair = 0;

	if (terminal.color && base >= STYLE_ERROR && !(style & STYLE_REVERSE))
		pair = base == STYLE_FILLED ? fill_pair(style >> 8) : (short)base;
	attr_set(plain[base] | (style & STYLE_REVERSE ? A_REVERSE : 0) |
			 (style & STYLE_MATCH ? A_BOLD | A_UNDERLINE : 0),
		 pair, NULL);
}

void screen_erase(void)
{
	erase();
}

void screen_fill(int y, int x, int width, uint32_t style)
{
	use_style(style);
	for (int end = MIN(x + width, COLS); x < end; x++)
		mvaddch(y, x, ' ');
}

/* What the locale cannot show becomes a question mark. */
static wchar_t next_character(const char **text)
{
	const char *start = *text;
	wchar_t character;

	do
		++*text;
	while ((**text & 0xc0) == 0x80);
	if (mbrtowc(&character, start, *text - start, &(mbstate_t){ 0 }) !=
		    (size_t)(*text - start) ||
	    wcwidth(character) < 0)
		return L'?';
	return character;
}

int screen_put(int y, int x, int width, uint32_t style, const char *text)
{
	int end = MIN(x + width, COLS);

	if (move(y, x) == ERR)
		return x;
	use_style(style);
	while (*text) {
		wchar_t character = next_character(&text);

		if (x + wcwidth(character) > end)
			break;
		addnwstr(&character, 1);
		x += wcwidth(character);
	}
	return x;
}

int screen_put_label(int y, int x, int width, uint32_t style, const char *label)
{
	struct buffer cut = { 0 };

	width = MIN(width, COLS - x);
	if (width < LABEL_NARROWEST)
		return screen_put(y, x, width, style, label);
	label_add_cut(&cut, label, width, MB_CUR_MAX > 1 ? "…" : "~");
	x = screen_put(y, x, width, style, buffer_string(&cut));
	buffer_free(&cut);
	return x;
}

int screen_printf(int y, int x, uint32_t style, const char *format, ...)
{
	va_list arguments;
	char text[2048];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return screen_put(y, x, COLS, style, text);
}

static const struct alias {
	enum input input;
	int keys[5];
} aliases[] = {
	{ INPUT_UP, { KEY_UP, 'k', CONTROL('P') } },
	{ INPUT_DOWN, { KEY_DOWN, 'j', CONTROL('N') } },
	{ INPUT_LEFT, { KEY_LEFT } },
	{ INPUT_RIGHT, { KEY_RIGHT } },
	{ INPUT_PAGE_UP, { KEY_PPAGE, 'b', CONTROL('B') } },
	{ INPUT_PAGE_DOWN, { KEY_NPAGE, ' ', 'f', CONTROL('F') } },
	{ INPUT_HALF_UP, { 'u', CONTROL('U') } },
	{ INPUT_HALF_DOWN, { 'd', CONTROL('D') } },
	{ INPUT_HOME, { KEY_HOME, 'g', '<' } },
	{ INPUT_END, { KEY_END, 'G', '>' } },
	{ INPUT_ENTER, { KEY_ENTER, '\n', '\r' } },
	{ INPUT_BACK, { KEY_BACKSPACE, ESCAPE, DELETE, '\b' } },
	{ INPUT_PREVIOUS_TAB, { KEY_BTAB } },
	{ INPUT_REDRAW, { KEY_RESIZE, CONTROL('L') } },
	{ '?', { KEY_F(1), 'h' } },
};

static int translate(int key)
{
	for (const struct alias *alias = aliases; alias < aliases + ARRAY_SIZE(aliases); alias++)
		for (const int *known = alias->keys; *known; known++)
			if (*known == key)
				return alias->input;
	return key;
}

static int read_key(bool wait)
{
	int key;

	timeout(wait ? -1 : 0);
	errno = 0;
	key = getch();
	if (key != ERR)
		return key;
	return !wait ? INPUT_NONE : errno == EINTR ? INPUT_REDRAW : INPUT_HANGUP;
}

int screen_key(bool wait)
{
	int key;

	refresh();
	key = read_key(wait);
	if (key == CONTROL('L'))
		clearok(curscr, true);
	return translate(key);
}

bool screen_key_waits(void)
{
	return poll(&(struct pollfd){ .fd = fileno(terminal.keyboard), .events = POLLIN }, 1, 0) >
	       0;
}

static void drop_character(struct buffer *line)
{
	while (line->length && (line->data[--line->length] & 0xc0) == 0x80)
		continue;
}

bool screen_prompt(const char *prompt, struct buffer *line)
{
	int key, input;

	curs_set(1);
	do {
		screen_fill(LINES - 1, 0, COLS, STYLE_PLAIN);
		screen_printf(LINES - 1, 0, STYLE_PLAIN, "%s%s", prompt, buffer_string(line));
		key = read_key(true);
		input = translate(key);
		if (key == ESCAPE || (input == INPUT_BACK && !line->length))
			break;
		if (input == INPUT_BACK)
			drop_character(line);
		else if (key == CONTROL('U'))
			line->length = 0;
		else if (key >= ' ' && key <= UCHAR_MAX)
			buffer_putc(line, key);
	} while (input != INPUT_ENTER && input != INPUT_HANGUP);
	curs_set(0);
	return input == INPUT_ENTER;
}
