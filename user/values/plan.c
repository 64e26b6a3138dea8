// SPDX-License-Identifier: GPL-2.0
/* Decides which function gets which program, and warns of values that cannot be fetched. */
#include "values/plan.h"

#include "base/message.h"
#include "os/checks.h"

#define NAMES_SHOWN 3

/* The targets that one warning names. */
struct mention {
	size_t count;
	struct buffer names;
};

struct planner {
	struct plan *plan;
	struct compiler *compiler;
	struct parsed_spec *spec;
	const struct bind_candidates *candidates;
	bool surveying; /* it only notes the names of parameters */
	struct map seen; /* targets */
	struct mention guesses[GUESS_REASONS];
	struct mention shut;
};

static void mention(struct mention *mention, const struct match *match)
{
	if (mention->count++ < NAMES_SHOWN)
		buffer_printf(&mention->names, "%s%s%s%s", mention->count > 1 ? ", " : "",
			      match->module, *match->module ? ":" : "", match->name);
}

static const char *mentioned(struct mention *mention)
{
	if (mention->count > NAMES_SHOWN)
		buffer_printf(&mention->names, " and %zu more", mention->count - NAMES_SHOWN);
	return buffer_string(&mention->names);
}

/* The index of the program that was just compiled. */
static uint32_t assign(struct planner *planner, unsigned int variant)
{
	const struct buffer *image = &planner->compiler->image;
	struct plan *plan = planner->plan;
	struct binding *binding;
	uint64_t key = hash_bytes(variant, image->data, image->length);

	for (uint32_t id; (id = map_get(&plan->by_image, key)); key++) {
		binding = &plan->bindings.items[id - 1];
		if (binding->variant == variant && binding->image.length == image->length &&
		    !memcmp(binding->image.data, image->data, image->length))
			return id - 1;
	}
	array_push(&plan->bindings, (struct binding){ .variant = variant });
	map_set(&plan->by_image, key, plan->bindings.count);
	binding = array_last(&plan->bindings);
	buffer_add(&binding->image, image->data, image->length);
	return plan->bindings.count - 1;
}

static int refuse_excess(const struct compiler *compiler, const char *name)
{
	msg_error("cannot fetch all that from %s: %s", name, compiler->code.excess);
	msg_hint("ask for less, or narrow expressions with TARGET@EXPR");
	return -1;
}

static int refuse_keyless(struct planner *planner, const struct match *match)
{
	for (size_t i = 0; i < planner->spec->requests.count; i++) {
		struct value_request *request = &planner->spec->requests.items[i];

		if (request->use == USE_SPAN_KEY && request->failed_in)
			problem_report(&request->problem, "--key", request->failed_in,
				       request->expression.source);
	}
	msg_error("no --key applies to %s", match->name);
	msg_hint("give each end its own, as in --key '%s@EXPR'", match->name);
	return -1;
}

static bool is_new_target(struct planner *planner, const struct match *match)
{
	uint64_t key = hash_string(hash_string(0, match->module), match->name);
	bool seen = map_get(&planner->seen, key);

	map_set(&planner->seen, key, 1);
	return !seen;
}

static void note_target(struct planner *planner, const struct match *match)
{
	enum guess_reason guess_reason = planner->compiler->prototype.guess_reason;

	/* 'sys:*' matches a hundred wrappers that no program can reach. */
	if (guess_reason == GUESS_SYSCALL &&
	    target_is_glob(planner->candidates->targets->items[match->target]))
		guess_reason = NOT_GUESSED;
	mention(planner->compiler->shut ? &planner->shut : &planner->guesses[guess_reason], match);
}

/* Whether the program for all other callees would do as well as the one that was just compiled. */
static bool is_like_fallback(const struct planner *planner)
{
	const enum guess_reason guess_reason = planner->compiler->prototype.guess_reason;

	if (guess_reason == GUESS_COPY)
		return !planner->spec->args;
	return guess_reason && guess_reason != GUESS_SYSCALL;
}

static bool is_unaffected(const struct planner *planner, const char *module)
{
	const char *reloaded = planner->candidates->reloaded;

	return reloaded && strcmp(module, reloaded) &&
	       !code_depends_on(&planner->compiler->code, reloaded);
}

static int add_function(struct planner *planner, const struct match *match, unsigned int namesakes,
			unsigned int variant)
{
	struct subject subject = { match->module, match->name, namesakes, variant };
	struct compiler *compiler = planner->compiler;

	if (planner->surveying) {
		note_parameters(compiler, planner->spec, &subject);
		return 0;
	}
	if (!variant && !is_new_target(planner, match))
		return 0;
	compile(compiler, planner->spec, &subject);
	if (is_unaffected(planner, match->module))
		return 0;
	if (compiler->code.excess && (!variant || compiler->named))
		return refuse_excess(compiler, match->name);
	if (compiler->keyless)
		return refuse_keyless(planner, match);
	if (variant && !compiler->named && !planner->candidates->reloaded &&
	    (is_like_fallback(planner) || compiler->code.excess ||
	     !(planner->spec->args || planner->spec->errors)))
		return 0;
	if (compiler->code.excess)
		return 0;
	if (!variant)
		note_target(planner, match);
	array_push(&planner->plan->functions,
		   (struct bound_function){ match, assign(planner, variant) });
	return 0;
}

static int add_functions(struct planner *planner, const match_array *matches, unsigned int variant)
{
	const struct bind_candidates *candidates = planner->candidates;
	unsigned int count;

	for (size_t i = 0; i < matches->count; i += count) {
		const struct match *match = &matches->items[i];
		bool wanted = false;

		count = match_namesakes(matches, i);
		for (unsigned int j = 0; j < count; j++)
			wanted |= match[j].hookable;
		if (wanted && !variant && matches == &candidates->unloaded)
			wanted = targets_cover(candidates->targets, match->module, match->name);
		if (wanted && variant && candidates->only->count &&
		    !(planner->spec->errors && target_is_tracepoint(match->name)))
			wanted = targets_cover(candidates->only, match->module, match->name);
		if (wanted && add_function(planner, match, count, variant))
			return -1;
	}
	return 0;
}

static int add_fallback(struct planner *planner, unsigned int variant)
{
	struct subject subject = { "", "a module without types", 1, VARIANT_NAMELESS | variant };

	compile(planner->compiler, planner->spec, &subject);
	if (!is_unaffected(planner, subject.module))
		assign(planner, subject.variant);
	return planner->compiler->code.excess ? refuse_excess(planner->compiler, subject.name) : 0;
}

static int check_request(const struct planner *planner, struct value_request *request)
{
	const struct expression *expression = &request->expression;
	const char *option = use_option(request->use);
	const char *among = "targets";

	if (request->applied || request->optional ||
	    (planner->candidates->reloaded && !request->failed_in))
		return 0;
	if (request->failed_in) {
		problem_report(&request->problem, option, request->failed_in, expression->source);
		if (request->tried > 1)
			msg_hint("it resolves in none of the other functions either");
		return -1;
	}
	if (planner->spec->graph && request->use <= USE_AT_RETURN)
		among = planner->candidates->only->count ?
				"functions that the targets and --only name" :
				"functions that can be hooked";
	problem_set(&request->problem, 0, "'%s' is none of the %s", expression->target ?: "",
		    among);
	return problem_report(&request->problem, option, NULL, expression->source);
}

static int check_requests(const struct planner *planner)
{
	struct parsed_spec *spec = planner->spec;
	int status = 0;

	for (size_t i = 0; i < spec->requests.count; i++)
		status |= check_request(planner, &spec->requests.items[i]);
	return status;
}

static void remark(struct planner *planner)
{
	struct parsed_spec *spec = planner->spec;

	for (int guess_reason = NOT_GUESSED + 1; guess_reason < GUESS_REASONS; guess_reason++) {
		const bool hidden = guess_reason == GUESS_COPY && spec->args;

		if (!planner->guesses[guess_reason].count)
			continue;
		msg_status(hidden ? "the arguments of %s are not shown: %s" :
				    "the values of %s are guesses: %s",
			   mentioned(&planner->guesses[guess_reason]),
			   guess_reason_text(guess_reason));
		if (hidden)
			msg_hint("-A arg1 shows a guess; " TYPES_REMEDY);
	}
	if (planner->candidates->has_unnamed)
		msg_status("the values of a module whose file is not found are guesses");
	if (planner->candidates->has_unnamed || planner->guesses[GUESS_NO_TYPES].count)
		msg_hint(TYPES_REMEDY);
	if (planner->guesses[GUESS_SYSCALL].count)
		check_hint(check_tracefs);
	if (planner->shut.count) {
		struct value_request *condition = array_last(&spec->requests);

		msg_warning("--if does not apply to %s, so no such call is kept",
			    mentioned(&planner->shut));
		msg_hint("in %s, %s", condition->failed_in,
			 buffer_string(&condition->problem.text));
		msg_hint("'TARGET@%s' keeps all calls of other targets",
			 condition->expression.full_name);
	}
}

static int add_named(struct planner *planner)
{
	const struct bind_candidates *candidates = planner->candidates;

	if (add_functions(planner, candidates->matches, 0) ||
	    add_functions(planner, &candidates->unloaded, 0))
		return -1;
	if (!planner->spec->graph && !planner->spec->span)
		return 0;
	return add_functions(planner, &candidates->callees, VARIANT_BENEATH) ?:
		       add_functions(planner, &candidates->unloaded, VARIANT_BENEATH);
}

/*
 * What works only for functions that nobody has asked for has not been found to apply. What a new
 * build has broken is reported, but is no reason to withhold the rest.
 */
static int add_all(struct planner *planner)
{
	const struct bind_candidates *candidates = planner->candidates;
	struct parsed_spec *spec = planner->spec;

	planner->surveying = true;
	if (spec->requests.count && !array_last(&spec->requests)->optional)
		add_named(planner);
	planner->surveying = false;
	if (add_named(planner) || (candidates->has_unnamed && add_fallback(planner, 0)))
		return -1;
	if (check_requests(planner) && !candidates->reloaded)
		return -1;
	remark(planner);
	if (spec->graph && (spec->args || spec->errors) && add_fallback(planner, VARIANT_BENEATH))
		return -1;
	return add_fallback(planner, 0);
}

int plan_make(struct plan *plan, struct compiler *compiler, struct parsed_spec *spec,
	      const struct bind_candidates *candidates)
{
	struct planner planner = { plan, compiler, spec, candidates };
	int status = add_all(&planner);

	if (!status && plan->bindings.count > KTRAIL_MAX_PROGRAMS)
		status = msg_error("the targets need over %d different programs; name fewer",
				   KTRAIL_MAX_PROGRAMS);
	for (int guess_reason = 0; guess_reason < GUESS_REASONS; guess_reason++)
		buffer_free(&planner.guesses[guess_reason].names);
	buffer_free(&planner.shut.names);
	map_free(&planner.seen);
	return status;
}

void plan_release(struct plan *plan)
{
	for (size_t i = 0; i < plan->bindings.count; i++)
		buffer_free(&plan->bindings.items[i].image);
	array_free(&plan->functions);
	array_free(&plan->bindings);
	map_free(&plan->by_image);
}
