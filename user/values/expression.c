// SPDX-License-Identifier: GPL-2.0
/* Parses expressions. Functions that return a term return NULL after a problem. */
#include "values/expression.h"

#include <ctype.h>

#include "base/alloc.h"

struct parser {
	struct expression *expression;
	const char *source;
	struct token token;
	struct problem *problem;
};

static const char *const format_names[] = {
	[FORMAT_SIGNED] = "d",	  [FORMAT_UNSIGNED] = "u", [FORMAT_HEX] = "x",
	[FORMAT_OCTAL] = "o",	  [FORMAT_CHAR] = "c",	   [FORMAT_POINTER] = "ptr",
	[FORMAT_SYMBOL] = "sym",  [FORMAT_ERROR] = "err",  [FORMAT_STRING] = "str",
	[FORMAT_BYTES] = "bytes", [FORMAT_DUMP] = "hex",   [FORMAT_PACKET] = "packet",
	[FORMAT_IP] = "ip",	  [FORMAT_MAC] = "mac",
};

/* C's binary operators, the loosest first. '~' matches the start of a string. */
static const int levels[][5] = {
	{ TOKEN_EITHER },
	{ TOKEN_BOTH },
	{ '|' },
	{ '^' },
	{ '&' },
	{ TOKEN_EQUAL, TOKEN_UNEQUAL, '~' },
	{ '<', '>', TOKEN_AT_MOST, TOKEN_AT_LEAST },
	{ TOKEN_LEFT, TOKEN_RIGHT },
	{ '+', '-' },
	{ '*', '/', '%' },
};

static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

static struct term *parse_binary(struct parser *parser, int loosest);
static struct term *parse_unary(struct parser *parser);
static struct term *parse_builtin(struct parser *parser, enum term_kind kind);

static int advance(struct parser *parser)
{
	return token_next(&parser->token, parser->source, parser->problem);
}

static int expected(struct parser *parser, const char *what)
{
	return problem_set(parser->problem, parser->token.at, "expected %s", what);
}

static int pass(struct parser *parser, int kind, const char *what)
{
	return parser->token.kind == kind ? advance(parser) : expected(parser, what);
}

static struct term *make(struct parser *parser, enum term_kind kind, struct term *left)
{
	struct term *term = xcalloc(1, sizeof(*term));

	*term = (struct term){ kind, parser->token.kind, parser->token.at, left };
	array_push(&parser->expression->terms, term);
	return term;
}

/* Makes a term of the current token, and passes that. */
static struct term *take(struct parser *parser, enum term_kind kind, struct term *left)
{
	struct token *token = &parser->token;
	struct term *term = make(parser, kind, left);

	term->text = kind == TERM_NUMBER ?
			     xstrdup(token->type) :
			     xmemdup(buffer_string(&token->text), token->text.length + 1);
	term->number = kind == TERM_NUMBER ? token->number : token->text.length;
	return advance(parser) ? NULL : term;
}

/* What follows, up to the closing token. */
static struct term *parse_enclosed(struct parser *parser, int closer)
{
	struct term *term = parse_binary(parser, 0);

	return !term || pass(parser, closer, closer == ')' ? "')'" : "']'") ? NULL : term;
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t\n");
}

/* Without a parenthesis after it, each of these is a name like any other. */
static struct term *parse_name(struct parser *parser)
{
	static const char *const builtins[] = {
		[TERM_SIZEOF] = "sizeof",
		[TERM_OFFSETOF] = "offsetof",
		[TERM_CONTAINER_OF] = "container_of",
		[TERM_ENTRY] = "entry",
	};
	const char *name = buffer_string(&parser->token.text);

	if (*skip_blanks(parser->source + parser->token.end) != '(') {
		parser->expression->uses_result |= !strcmp(name, "retval");
		return take(parser, TERM_NAME, NULL);
	}
	for (size_t kind = TERM_SIZEOF; kind < ARRAY_SIZE(builtins); kind++)
		if (!strcmp(name, builtins[kind]))
			return parse_builtin(parser, kind);
	problem_set(parser->problem, parser->token.at,
		    "nothing can be called but sizeof, offsetof, container_of and entry");
	return NULL;
}

static struct term *parse_primary(struct parser *parser)
{
	switch (parser->token.kind) {
	case TOKEN_NUMBER:
		return take(parser, TERM_NUMBER, NULL);
	case TOKEN_STRING:
		return take(parser, TERM_STRING, NULL);
	case TOKEN_NAME:
		return parse_name(parser);
	case '/':
		problem_set(parser->problem, parser->token.at, "a string needs quotes");
		return NULL;
	case '(':
		return advance(parser) ? NULL : parse_enclosed(parser, ')');
	default:
		expected(parser, "a name, a number or a string");
		return NULL;
	}
}

/* The members and elements that follow @term, which may be NULL. */
static struct term *parse_path(struct parser *parser, struct term *term)
{
	while (term) {
		if (parser->token.kind == '[') {
			term = take(parser, TERM_INDEX, term);
			if (term)
				term->right = parse_enclosed(parser, ']');
			if (term && !term->right)
				return NULL;
		} else if (parser->token.kind == '.' || parser->token.kind == TOKEN_ARROW) {
			if (advance(parser) || (parser->token.kind != TOKEN_NAME &&
						expected(parser, "the name of a member")))
				return NULL;
			term = take(parser, TERM_MEMBER, term);
		} else {
			break;
		}
	}
	return term;
}

/* Without the types, "(x)" is taken for a cast if x is a known type's word or nothing else fits. */
static bool opens_cast(const char *inside)
{
	size_t length = strspn(inside, word);
	const char *after = skip_blanks(inside + length);
	char *name = xstrndup(inside, length);
	bool known = is_type_word(name);

	free(name);
	if (!length || isdigit((unsigned char)*inside) || !strchr(inside, ')'))
		return false;
	if (known || (*after == '*' && after[strspn(after, "* ")] == ')'))
		return true;
	if (*after != ')')
		return false;
	after = skip_blanks(after + 1);
	return strspn(after, word) || *after == '(' ||
	       (*after && strchr("-*&", *after) && length > 2 &&
		!strncmp(inside + length - 2, "_t", 2));
}

/* Makes the name of a type the term's text, with @suffix after it. */
static int parse_type(struct parser *parser, struct term *term, const char *suffix)
{
	term->at = parser->token.at;
	if (parser->token.kind != TOKEN_NAME)
		return expected(parser, "a type");
	while (parser->token.kind == TOKEN_NAME || parser->token.kind == '*')
		if (advance(parser))
			return -1;
	free(term->text);
	term->text = xasprintf("%.*s%s", (int)(parser->token.at - term->at),
			       parser->source + term->at, suffix);
	return 0;
}

static struct term *parse_cast(struct parser *parser)
{
	struct term *term = take(parser, TERM_CAST, NULL);

	if (!term || parse_type(parser, term, "") || pass(parser, ')', "')'"))
		return NULL;
	term->left = parse_unary(parser);
	return term->left ? term : NULL;
}

/* "TYPE, MEMBER)", as ((TYPE *)0)->MEMBER. */
static struct term *parse_designator(struct parser *parser)
{
	struct term *cast = make(parser, TERM_CAST, make(parser, TERM_NUMBER, NULL)), *path;

	cast->left->text = xstrdup("long");
	if (parse_type(parser, cast, " *") || pass(parser, ',', "','") ||
	    (parser->token.kind != TOKEN_NAME && expected(parser, "the name of a member")))
		return NULL;
	path = parse_path(parser, take(parser, TERM_MEMBER, cast));
	return !path || pass(parser, ')', "')'") ? NULL : path;
}

/* A lone name may be a type's or a value's, so the term gets both. */
static bool parse_sizeof(struct parser *parser, struct term *term)
{
	const char *inside = parser->source + parser->token.at;
	const char *after = inside + strspn(inside, word);

	if (parser->token.kind == TOKEN_NAME &&
	    (is_type_word(buffer_string(&parser->token.text)) ||
	     (*skip_blanks(after) == '*' && after[strspn(after, "* ")] == ')')))
		return !parse_type(parser, term, "") && !pass(parser, ')', "')'");
	term->left = parse_enclosed(parser, ')');
	free(term->text);
	term->text = term->left && term->left->kind == TERM_NAME ? xstrdup(term->left->text) : NULL;
	return term->left;
}

static struct term *parse_builtin(struct parser *parser, enum term_kind kind)
{
	struct term *term = take(parser, kind, NULL);

	if (!term || advance(parser))
		return NULL;
	if (kind == TERM_SIZEOF)
		return parse_sizeof(parser, term) ? term : NULL;
	if (kind == TERM_CONTAINER_OF) {
		term->left = parse_binary(parser, 0);
		if (term->left && !pass(parser, ',', "','"))
			term->right = parse_designator(parser);
		return term->right ? term : NULL;
	}
	parser->expression->uses_result |= kind == TERM_ENTRY;
	term->left = kind == TERM_ENTRY ? parse_enclosed(parser, ')') : parse_designator(parser);
	return term->left ? term : NULL;
}

static struct term *parse_unary(struct parser *parser)
{
	int kind = parser->token.kind;
	struct term *term;

	if (kind == '(' && opens_cast(skip_blanks(parser->source + parser->token.end)))
		return parse_cast(parser);
	if (kind != '-' && kind != '!' && kind != '~' && kind != '*' && kind != '&')
		return parse_path(parser, parse_primary(parser));
	term = take(parser, TERM_UNARY, NULL);
	if (term)
		term->left = parse_unary(parser);
	return term && term->left ? term : NULL;
}

static int level_of(int kind)
{
	for (size_t level = 0; level < ARRAY_SIZE(levels); level++)
		for (const int *sign = levels[level]; *sign; sign++)
			if (*sign == kind)
				return level;
	return -1;
}

static struct term *parse_binary(struct parser *parser, int loosest)
{
	struct term *term = parse_unary(parser);

	while (term && level_of(parser->token.kind) >= loosest) {
		term = take(parser, TERM_BINARY, term);
		if (term)
			term->right = parse_binary(parser, level_of(term->sign) + 1);
		if (term && !term->right)
			return NULL;
	}
	return term;
}

static int parse_format(struct parser *parser)
{
	struct expression *expression = parser->expression;

	if (advance(parser))
		return -1;
	expression->format_at = parser->token.at;
	for (size_t i = FORMAT_SIGNED; i < ARRAY_SIZE(format_names); i++)
		if (parser->token.kind == TOKEN_NAME &&
		    !strcmp(buffer_string(&parser->token.text), format_names[i]))
			expression->format = i;
	if (!expression->format)
		return expected(
			parser,
			"a format: d, u, x, o, c, ptr, sym, err, str, bytes, hex, packet, ip or mac");
	if (advance(parser))
		return -1;
	if (parser->token.kind != '(' || expression->format < FORMAT_STRING)
		return 0;
	expression->length = advance(parser) ? NULL : parse_enclosed(parser, ')');
	return expression->length ? 0 : -1;
}

static int parse_target(struct parser *parser)
{
	size_t length = strcspn(parser->source, "@\"' ");
	char *target, *colon;

	if (parser->source[length] != '@')
		return 0;
	target = parser->expression->target = xstrndup(parser->source, length);
	parser->token.end = length + 1;
	if (target_is_tracepoint(target) && *target_pattern(target))
		return 0;
	colon = strchr(target, ':');
	if (!*target_pattern(target) || colon == target || colon != strrchr(target, ':'))
		return problem_set(parser->problem, 0,
				   "expected NAME, MODULE:NAME, sys:NAME or t:NAME before '@'");
	for (; colon && target < colon; target++)
		if (*target == '-')
			*target = '_';
	return 0;
}

static void parse_label(struct parser *parser)
{
	const char *label = skip_blanks(parser->source + parser->token.end);
	const size_t length = strspn(label, word);
	const char *sign = skip_blanks(label + length);

	if (!length || isdigit((unsigned char)*label) || sign[0] != '=' || sign[1] == '=')
		return;
	parser->expression->name = xstrndup(label, length);
	parser->token.end = sign + 1 - parser->source;
}

static int parse(struct parser *parser, bool shown)
{
	struct expression *expression = parser->expression;
	size_t length;

	if (strlen(parser->source) > MAX_EXPRESSION_LEN)
		return problem_set(parser->problem, 0, "an expression has at most %d bytes",
				   MAX_EXPRESSION_LEN);
	if (parse_target(parser))
		return -1;
	if (shown)
		parse_label(parser);
	if (advance(parser))
		return -1;
	expression->full_name = parser->source + parser->token.at;
	expression->root = parse_binary(parser, 0);
	if (!expression->root)
		return -1;
	length = parser->source + parser->token.at - expression->full_name;
	while (isspace((unsigned char)expression->full_name[length - 1]))
		length--;
	expression->name = expression->name ?: xstrndup(expression->full_name, length);
	if (parser->token.kind == ':' && parse_format(parser))
		return -1;
	if (parser->token.kind == ',')
		return problem_set(parser->problem, parser->token.at,
				   "give each expression an option of its own");
	return parser->token.kind == TOKEN_END ? 0 : expected(parser, "an operator or the end");
}

int expression_parse(struct expression *expression, const char *source, bool shown,
		     struct problem *problem)
{
	struct parser parser = { expression, .problem = problem };
	int status;

	*expression = (struct expression){ .source = xstrdup(source) };
	parser.source = expression->source;
	status = parse(&parser, shown);
	buffer_free(&parser.token.text);
	return status;
}

void expression_release(struct expression *expression)
{
	for (size_t i = 0; i < expression->terms.count; i++) {
		free(expression->terms.items[i]->text);
		free(expression->terms.items[i]);
	}
	array_free(&expression->terms);
	free(expression->source);
	free(expression->target);
	free(expression->name);
}
