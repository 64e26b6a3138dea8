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
	{ '*' },
};

static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

static struct term *parse_binary(struct parser *parser, int loosest);
static struct term *parse_unary(struct parser *parser);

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

/* Makes a term of the current token, and passes that. */
static struct term *take(struct parser *parser, enum term_kind kind, struct term *left)
{
	struct token *token = &parser->token;
	struct term *term = xcalloc(1, sizeof(*term));

	*term = (struct term){ kind, token->kind, token->at, left };
	term->text = kind == TERM_NUMBER ?
			     xstrdup(token->type) :
			     xmemdup(buffer_string(&token->text), token->text.length + 1);
	term->number = kind == TERM_NUMBER ? token->number : token->text.length;
	array_push(&parser->expression->terms, term);
	return advance(parser) ? NULL : term;
}

/* What follows, up to the closing token. */
static struct term *parse_enclosed(struct parser *parser, int closer)
{
	struct term *term = parse_binary(parser, 0);

	return !term || pass(parser, closer, closer == ')' ? "')'" : "']'") ? NULL : term;
}

static struct term *parse_primary(struct parser *parser)
{
	switch (parser->token.kind) {
	case TOKEN_NUMBER:
		return take(parser, TERM_NUMBER, NULL);
	case TOKEN_STRING:
		return take(parser, TERM_STRING, NULL);
	case TOKEN_NAME:
		parser->expression->uses_result |=
			!strcmp(buffer_string(&parser->token.text), "retval");
		return take(parser, TERM_NAME, NULL);
	case '(':
		return advance(parser) ? NULL : parse_enclosed(parser, ')');
	default:
		expected(parser, "a name, a number or a string");
		return NULL;
	}
}

static struct term *parse_postfix(struct parser *parser)
{
	struct term *term = parse_primary(parser);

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

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t\n");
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

static struct term *parse_cast(struct parser *parser)
{
	struct term *term = take(parser, TERM_CAST, NULL);

	if (!term)
		return NULL;
	term->at = parser->token.at;
	while (parser->token.kind == TOKEN_NAME || parser->token.kind == '*')
		if (advance(parser))
			return NULL;
	free(term->text);
	term->text = xstrndup(parser->source + term->at, parser->token.at - term->at);
	term->left = pass(parser, ')', "')'") ? NULL : parse_unary(parser);
	return term->left ? term : NULL;
}

static struct term *parse_unary(struct parser *parser)
{
	int kind = parser->token.kind;
	struct term *term;

	if (kind == '(' && opens_cast(skip_blanks(parser->source + parser->token.end)))
		return parse_cast(parser);
	if (kind != '-' && kind != '!' && kind != '~' && kind != '*' && kind != '&')
		return parse_postfix(parser);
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
			"a format: d, u, x, o, c, ptr, sym, err, str, bytes, hex or packet");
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
