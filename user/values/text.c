// SPDX-License-Identifier: GPL-2.0
/*
 * Decides which arguments are strings or network addresses, and how long they are.
 *
 * C has one type for a string, for data of a given length and for room that is yet to be filled, so
 * names and neighbours must tell them apart.
 */
#include <arpa/inet.h>
#include <netinet/ether.h>

#include "values/operand.h"

static bool names_buffer(const char *name)
{
	static const char *const names[] = { "data", "page", "list", "dst",	 "dest",
					     "to",   "out",  "mem",  "u_msg_ptr" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return strstr(name, "buf");
}

static bool names_text(const char *name)
{
	return strstr(name, "name") || strstr(name, "str") || strstr(name, "path");
}

/* As in len, namelen and length, but not silent. */
static bool says_len(const char *name)
{
	const char *len = strstr(name, "len");

	return len && (!len[3] || len[3] == '_' || len[3] == 'g');
}

static bool names_length(const char *name)
{
	return says_len(name) || strstr(name, "count") || strstr(name, "siz") ||
	       strstr(name, "bytes") || !strcmp(name, "cnt") || !strcmp(name, "n") ||
	       !strcmp(name, "nr");
}

int operand_length(const struct scope *scope, size_t at, struct operand operand,
		   code_node_id *length)
{
	struct code *code = scope->code;

	if (operand_compute(scope, at, &operand))
		return -1;
	/* A negative int leaves the register's upper half clear. */
	if (operand.guessed)
		operand_convert(scope, &operand, type_builtin("int"));
	*length = operand.node;
	if (type_is_signed(operand.type))
		*length = code_binary(code, KTRAIL_OP_MULTIPLY, operand.node,
				      code_binary(code, KTRAIL_OP_SIGNED_BELOW,
						  code_constant(code, 0), operand.node));
	return 0;
}

/* The next parameter, if that looks like this one's length. */
static const struct parameter *length_after(const struct scope *scope,
					    const struct parameter *parameter)
{
	const struct prototype *prototype = scope->prototype;

	if (!parameter || parameter == &prototype->result ||
	    ++parameter == prototype->parameters + prototype->count)
		return NULL;
	return type_class(parameter->type) == TYPE_INTEGER && names_length(parameter->name) ?
		       parameter :
		       NULL;
}

static struct text bounded(const struct scope *scope, enum format format,
			   const struct parameter *length)
{
	struct text text = { format };

	if (operand_length(scope, 0, operand_of(scope, length), &text.length))
		text.format = FORMAT_NATURAL;
	return text;
}

/* What a function such as read() or snprintf() has put into the room that it was given. */
static struct text filled(const struct scope *scope, const struct parameter *length)
{
	const struct parameter *result = &scope->prototype->result;

	if (!scope->at_return)
		return (struct text){ FORMAT_NATURAL };
	if (type_is_signed(result->type) && type_size(result->type) == sizeof(long))
		return bounded(scope, FORMAT_BYTES, result);
	return bounded(scope, FORMAT_STRING, length);
}

static struct text pointer_text(const struct scope *scope, const struct operand *operand,
				bool constant, bool asked)
{
	const struct parameter *length = length_after(scope, operand->parameter);
	bool buffer = names_buffer(operand->name);

	if (length && buffer)
		return constant ? bounded(scope, FORMAT_BYTES, length) : filled(scope, length);
	if (length && constant && says_len(length->name))
		return bounded(scope, FORMAT_STRING, length);
	if (asked || (constant && !buffer))
		return (struct text){ FORMAT_STRING };
	if (!constant && (buffer || length))
		return (struct text){ FORMAT_NATURAL };
	return (struct text){ FORMAT_STRING_OR_POINTER };
}

static bool is_byte(struct type type)
{
	return type_class(type) == TYPE_INTEGER && type_size(type) == 1;
}

unsigned int address_size(struct type type, const char *name)
{
	const enum type_class class = type_class(type);

	if (class == TYPE_RECORD && type_size(type) == sizeof(struct in_addr))
		return strcmp(type_tag(type), "in_addr") ? 0 : sizeof(struct in_addr);
	if (class == TYPE_RECORD && type_size(type) == sizeof(struct in6_addr))
		return strcmp(type_tag(type), "in6_addr") ? 0 : sizeof(struct in6_addr);
	if (class != TYPE_ARRAY || type_length(type) != ETH_ALEN || !is_byte(type_target(type)))
		return 0;
	return strstr(name, "addr") || strstr(name, "mac") || strstr(name, "bssid") ||
			       !strcmp(name, "h_dest") || !strcmp(name, "h_source") ?
		       ETH_ALEN :
		       0;
}

/* What a pointer to something writable points to may not have been filled in yet. */
static struct text address_text(const struct scope *scope, const struct operand *operand,
				struct type element)
{
	unsigned int size = 0;

	if (type_class(operand->type) == TYPE_ARRAY)
		size = address_size(operand->type, operand->name);
	else if (*operand->name == 'd' && !strcmp(operand->name, "dev_addr") && is_byte(element))
		size = ETH_ALEN;
	else if (type_is_const(element))
		size = address_size(element, "");
	if (!size)
		return (struct text){ FORMAT_NATURAL };
	return (struct text){ size == ETH_ALEN ? FORMAT_MAC : FORMAT_IP,
			      code_constant(scope->code, size) };
}

struct text operand_text(const struct scope *scope, const struct operand *operand, bool asked)
{
	enum type_class class = type_class(operand->type);
	struct text text = { FORMAT_NATURAL };
	struct type element;

	if (class != TYPE_POINTER && (class != TYPE_ARRAY || operand->storage != STORED))
		return text;
	element = type_target(operand->type);
	text = address_text(scope, operand, element);
	if (text.format)
		return text;
	if (!type_is_char(element) &&
	    !(type_is_unsigned_char(element) && names_text(operand->name)))
		return text;
	if (class == TYPE_POINTER)
		return pointer_text(scope, operand, type_is_const(element), asked);
	text.format = FORMAT_STRING;
	if (type_length(operand->type) > 1)
		text.length = code_constant(scope->code, type_length(operand->type));
	return text;
}

/* Whether the text starts with the @size bytes at @wanted, and if @whole, ends there. */
static code_node_id match(struct code *code, code_node_id address, struct text text,
			  const char *wanted, size_t size, bool whole)
{
	code_node_id starts, ends;

	if (!text.length)
		return code_is_text(code, address, wanted, size + whole);
	starts = code_binary(code, KTRAIL_OP_BOTH,
			     code_not(code, code_with(code, KTRAIL_OP_BELOW, text.length, size)),
			     code_is_text(code, address, wanted, size));
	if (!whole)
		return starts;
	ends = code_with(code, KTRAIL_OP_EQUAL, text.length, size);
	if (text.format != FORMAT_BYTES)
		ends = code_binary(code, KTRAIL_OP_EITHER, ends,
				   code_not(code, code_load(code, address, size, 1)));
	return code_binary(code, KTRAIL_OP_BOTH, starts, ends);
}

static bool parse_address(const char *text, uint64_t size, char *bytes)
{
	if (size == ETH_ALEN)
		return ether_aton_r(text, (struct ether_addr *)bytes);
	return inet_pton(size == sizeof(struct in_addr) ? AF_INET : AF_INET6, text, bytes) == 1;
}

/* Its size, if the operand is an address or points to one. Any __be32 may be one. */
static uint64_t compared_address(const struct scope *scope, const struct operand *operand,
				 struct text text)
{
	uint64_t size = address_size(operand->type, operand->name);

	if (text.format == FORMAT_IP || text.format == FORMAT_MAC)
		code_is_constant(scope->code, text.length, &size);
	else if (operand->storage != STORED)
		size = 0;
	if (type_size(operand->type) == sizeof(uint32_t) &&
	    (operand->swapped || type_is_big_endian(operand->type)))
		size = sizeof(uint32_t);
	return size;
}

static int match_address(const struct scope *scope, const struct term *string, uint64_t size,
			 struct operand *operand, code_node_id *word)
{
	struct in6_addr address;

	if (!parse_address(string->text, size, (char *)&address))
		return problem_set(scope->problem, string->at, "this is no %s address",
				   size == ETH_ALEN		  ? "MAC" :
				   size == sizeof(struct in_addr) ? "IPv4" :
								    "IPv6");
	if (type_class(operand->type) != TYPE_RECORD && operand_compute(scope, string->at, operand))
		return -1;
	if (operand->swapped)
		*word = code_with(scope->code, KTRAIL_OP_EQUAL, operand->node,
				  ntohl(address.s6_addr32[0]));
	else
		*word = code_is_text(scope->code,
				     operand->storage == STORED ? operand_address(scope, operand) :
								  operand->node,
				     (const char *)&address, size);
	return 0;
}

static int match_string(const struct scope *scope, size_t at, const struct term *string,
			bool prefix, struct operand *operand, code_node_id *word)
{
	const struct text text = operand_text(scope, operand, true);
	const uint64_t size = prefix ? 0 : compared_address(scope, operand, text);

	if (size)
		return match_address(scope, string, size, operand, word);
	if (operand_compute(scope, at, operand))
		return -1;
	if (type_class(operand->type) != TYPE_POINTER && !operand->guessed)
		return operand_refuse(scope, at, operand, "is no string");
	*word = match(scope->code, operand->node, text, string->text, string->number - prefix,
		      !prefix);
	return 0;
}

int evaluate_match(const struct scope *scope, struct term *term, struct operand *operand)
{
	bool prefix = term->sign == '~', swap = !prefix && term->left->kind == TERM_STRING;
	struct term *subject = swap ? term->right : term->left;
	const struct term *string = swap ? term->left : term->right;
	code_node_id word = 0;

	if (prefix && (string->kind != TERM_STRING || !strchr(string->text, '*') ||
		       strcspn(string->text, "*") + 1 != string->number))
		return problem_set(scope->problem, string->at,
				   "~ takes the start of a string and one star, as in \"/etc/*\"");
	if (evaluate(scope, subject, operand) ||
	    match_string(scope, subject->at, string, prefix, operand, &word))
		return -1;
	*operand = operand_computed(type_builtin("bool"), term->sign == TOKEN_UNEQUAL ?
								  code_not(scope->code, word) :
								  word);
	return 0;
}
