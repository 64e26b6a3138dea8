// SPDX-License-Identifier: GPL-2.0
/* Decides which function gets which program, and tells the user what falls short. */
#include "values/plan.h"

#include "base/message.h"
#include "os/checks.h"

#define NAMES_SHOWN 3

/* Targets that something must be said about. */
struct mention {
	size_t count;
	struct buffer names;
};

struct planner {
	struct plan *plan;
	struct compiler *compiler;
	struct order *order;
	const struct roster *roster;
	struct map seen; /* targets */
	struct mention doubts[DOUBTS];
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

/* The assignment of the program that was just compiled. */
static struct assignment *assign(struct planner *planner, uint32_t tag)
{
	const struct buffer *image = &planner->compiler->image;
	struct plan *plan = planner->plan;
	struct assignment *assignment;
	uint64_t key = tag;

	for (uint32_t id; (id = map_get(&plan->by_image, key)); key += 1ULL << 32) {
		assignment = &plan->assignments.items[id - 1];
		if (assignment->image.length == image->length &&
		    !memcmp(assignment->image.data, image->data, image->length))
			return assignment;
	}
	array_push(&plan->assignments, (struct assignment){ .beneath = tag & VARIANT_BENEATH,
							    .fallback = tag & VARIANT_NAMELESS });
	map_set(&plan->by_image, key, plan->assignments.count);
	assignment = array_last(&plan->assignments);
	buffer_add(&assignment->image, image->data, image->length);
	return assignment;
}

static int refuse_excess(const struct compiler *compiler, const char *name)
{
	msg_error("cannot fetch all that from %s: %s", name, compiler->code.excess);
	msg_hint("ask for less, or narrow expressions with TARGET@EXPR");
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
	enum doubt doubt = planner->compiler->prototype.doubt;

	/* 'sys:*' matches a hundred wrappers that no program can reach. */
	if (doubt == DOUBT_SYSCALL &&
	    target_is_glob(planner->roster->targets->items[match->target]))
		doubt = DOUBT_NONE;
	mention(planner->compiler->shut ? &planner->shut : &planner->doubts[doubt], match);
}

static int add_function(struct planner *planner, const struct match *match, unsigned int namesakes,
			unsigned int variant)
{
	struct subject subject = { match->module, match->name, namesakes, variant };
	struct compiler *compiler = planner->compiler;
	struct assignment *assignment;
	uint32_t tag;

	if (!variant && !is_new_target(planner, match))
		return 0;
	tag = compile(compiler, planner->order, &subject);
	if (compiler->code.excess && (!variant || compiler->named))
		return refuse_excess(compiler, match->name);
	if (variant && !compiler->named &&
	    (tag & VARIANT_UNTYPED || compiler->code.excess ||
	     !(planner->order->args || planner->order->errors)))
		return 0;
	if (!variant)
		note_target(planner, match);
	assignment = assign(planner, tag);
	array_push(&assignment->functions, match);
	return 0;
}

static bool is_target(const struct roster *roster, const struct match *match)
{
	for (size_t i = 0; i < roster->targets->count; i++)
		if (target_covers(roster->targets->items[i], match->module, match->name))
			return true;
	return false;
}

static int add_functions(struct planner *planner, const match_array *matches, unsigned int variant)
{
	const struct roster *roster = planner->roster;
	unsigned int count;

	for (size_t i = 0; i < matches->count; i += count) {
		const struct match *match = &matches->items[i];
		bool wanted = false;

		count = match_namesakes(matches, i);
		for (unsigned int j = 0; j < count; j++)
			wanted |= match[j].hookable;
		if (wanted && !variant && matches == &roster->awaited)
			wanted = is_target(roster, match);
		if (wanted && add_function(planner, match, count, variant))
			return -1;
	}
	return 0;
}

static int add_fallback(struct planner *planner, unsigned int variant)
{
	struct subject subject = { "", "a module without types", 1, VARIANT_NAMELESS | variant };

	assign(planner, compile(planner->compiler, planner->order, &subject));
	return planner->compiler->code.excess ? refuse_excess(planner->compiler, subject.name) : 0;
}

static int check_wish(const struct order *order, struct wish *wish)
{
	const struct expression *expression = &wish->expression;
	const char *option = use_option(wish->use);

	if (wish->applied)
		return 0;
	if (wish->culprit) {
		problem_report(&wish->problem, option, wish->culprit, expression->source);
		if (wish->tried > 1)
			msg_hint("it resolves in none of the other functions either");
		return -1;
	}
	problem_set(&wish->problem, 0, "'%s' is none of the %s", expression->target ?: "",
		    order->graph && wish->use <= USE_AT_RETURN ? "functions that can be hooked" :
								 "targets");
	return problem_report(&wish->problem, option, NULL, expression->source);
}

static int check_wishes(struct order *order)
{
	int status = 0;

	for (size_t i = 0; i < order->wishes.count; i++)
		status |= check_wish(order, &order->wishes.items[i]);
	return status;
}

static void remark(struct planner *planner)
{
	struct order *order = planner->order;

	for (int doubt = DOUBT_NONE + 1; doubt < DOUBTS; doubt++)
		if (planner->doubts[doubt].count)
			msg_status("the values of %s are guesses: %s",
				   mentioned(&planner->doubts[doubt]), doubt_text(doubt));
	if (planner->roster->strangers)
		msg_status("the values of a module whose file is not found are guesses");
	if (planner->roster->strangers || planner->doubts[DOUBT_NO_TYPES].count)
		msg_hint(TYPES_REMEDY);
	if (planner->doubts[DOUBT_SYSCALL].count)
		check_hint(check_tracefs);
	if (planner->shut.count) {
		struct wish *condition = array_last(&order->wishes);

		msg_warning("--if does not apply to %s, so no such call is kept",
			    mentioned(&planner->shut));
		msg_hint("in %s, %s", condition->culprit, buffer_string(&condition->problem.text));
		msg_hint("'TARGET@%s' keeps all calls of other targets",
			 condition->expression.full_name);
	}
}

/* What works only for functions that nobody has asked for has not been found to apply. */
static int add_all(struct planner *planner)
{
	const struct roster *roster = planner->roster;
	struct order *order = planner->order;

	if (add_functions(planner, roster->matches, 0) ||
	    add_functions(planner, &roster->awaited, 0) ||
	    (roster->strangers && add_fallback(planner, 0)))
		return -1;
	if (order->graph && (add_functions(planner, &roster->callees, VARIANT_BENEATH) ||
			     add_functions(planner, &roster->awaited, VARIANT_BENEATH)))
		return -1;
	if (check_wishes(order))
		return -1;
	remark(planner);
	if (order->graph && (order->args || order->errors) &&
	    add_fallback(planner, VARIANT_BENEATH))
		return -1;
	return add_fallback(planner, 0);
}

int plan_make(struct plan *plan, struct compiler *compiler, struct order *order,
	      const struct roster *roster)
{
	struct planner planner = { plan, compiler, order, roster };
	int status = add_all(&planner);

	if (!status && plan->assignments.count > KTRAIL_MAX_PROGRAMS)
		status = msg_error("the targets need over %d different programs; name fewer",
				   KTRAIL_MAX_PROGRAMS);
	for (int doubt = 0; doubt < DOUBTS; doubt++)
		buffer_free(&planner.doubts[doubt].names);
	buffer_free(&planner.shut.names);
	map_free(&planner.seen);
	return status;
}

void plan_release(struct plan *plan)
{
	for (size_t i = 0; i < plan->assignments.count; i++) {
		buffer_free(&plan->assignments.items[i].image);
		array_free(&plan->assignments.items[i].functions);
	}
	array_free(&plan->assignments);
	map_free(&plan->by_image);
}
