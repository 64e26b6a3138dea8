// SPDX-License-Identifier: GPL-2.0
/* Cuts what was recorded down to the scenes of a lesson. */
#include "learn/story.h"

#include <fnmatch.h>

#include "base/alloc.h"
#include "learn/cue.h"
#include "values/compile.h"
#include "views/value_text.h"

struct teller {
	const struct scene *scene;
	struct act *act; /* NULL while a call is only being judged */
	bool *seen; /* by cue */
	struct twig *best;
	size_t fewest; /* of the best one's faults */
};

/* What the lines so far mean for the next. */
struct spot {
	const struct twig *twig;
	const struct cue *cue;
	unsigned int depth;
	size_t previous; /* where the line above at this depth is, or SIZE_MAX */
};

static bool find_value(const struct exhibit *exhibit, const struct twig *twig, struct value *value)
{
	struct values values = exhibit->at_return ? twig->return_values : twig->entry_values;

	for (size_t i = 0; i < exhibit->names.count; i++)
		if (values_find(values, exhibit->names.items[i], value))
			return true;
	return false;
}

/* Where a kernel cannot give the value, the order of the calls has to decide. */
static bool meets(const struct cue *cue, const struct demand *demand, const struct twig *twig)
{
	const struct exhibit *exhibit = cue_exhibit(cue, demand->label);
	struct value value = { .text = twig->task->comm, .type = VALUE_STRING };
	struct buffer text = { 0 };
	bool matches;

	if (exhibit && !find_value(exhibit, twig, &value))
		return true;
	value.flags = 0;
	if (value.type == VALUE_STRING)
		buffer_puts(&text, value.text);
	else
		value_add_text(&text, &value);
	matches = !fnmatch(demand->pattern, buffer_string(&text), 0);
	buffer_free(&text);
	return matches != demand->negated;
}

static bool fits(const struct cue *cue, const struct twig *twig)
{
	bool named = false;

	for (size_t i = 0; i < cue->targets.count && !named; i++)
		named = twig->func ? target_covers(cue->targets.items[i], twig->func->module,
						   twig->func->name) :
				     !strcmp(cue->targets.items[i], SLEEP_NAME);
	for (size_t i = 0; i < cue->demands.count && named; i++)
		named = meets(cue, &cue->demands.items[i], twig);
	return named;
}

/* Of the cues that fit, the first that has not had its turn, or else the last. */
static const struct cue *find_cue(const struct teller *teller, const struct twig *twig)
{
	const struct cue *found = NULL;

	for (size_t i = 1; i < teller->scene->cues.count; i++) {
		const struct cue *cue = &teller->scene->cues.items[i];

		if (!fits(cue, twig))
			continue;
		found = cue;
		if (!teller->seen[i])
			break;
	}
	return found;
}

static char *describe_values(const struct cue *cue, const struct twig *twig, bool at_return)
{
	struct buffer result = { 0 }, list = { 0 };
	struct value value;

	for (size_t i = 0; i < cue->exhibits.count; i++) {
		const struct exhibit *exhibit = &cue->exhibits.items[i];

		if (exhibit->at_return != at_return || !find_value(exhibit, twig, &value))
			continue;
		value.name = exhibit->label;
		if (at_return && !strcmp(exhibit->label, "retval")) {
			buffer_puts(&result, " = ");
			value_add_text(&result, &value);
		} else {
			buffer_puts(&list, list.length ? ", " : "");
			value_add_named(&list, &value);
		}
	}
	if (list.length)
		buffer_printf(&result, at_return ? " {%s}" : "%s", buffer_string(&list));
	buffer_free(&list);
	return buffer_string(&result);
}

static void add_beat(struct teller *teller, const struct spot *spot, const struct twig *twig,
		     const struct cue *cue)
{
	array_push(&teller->act->beats,
		   (struct beat){
			   .twig = twig,
			   .cue = cue,
			   .sentence = !teller->seen[cue - teller->scene->cues.items] ?
					       cue->sentence :
					       NULL,
			   .arguments = describe_values(cue, twig, false),
			   .results = describe_values(cue, twig, true),
			   .duration = twig->duration,
			   .repeats = 1,
			   .depth = spot->depth,
			   .interrupts = twig->context != (spot->twig ? spot->twig->context : 0),
		   });
}

static bool same_beat(const struct beat *a, const struct beat *b)
{
	return a->cue == b->cue && a->twig->func == b->twig->func && a->depth == b->depth &&
	       a->twig->outcome == b->twig->outcome && !strcmp(a->arguments, b->arguments) &&
	       !strcmp(a->results, b->results);
}

static void drop_beats(struct act *act, size_t count)
{
	for (; act->beats.count > count; act->beats.count--) {
		free(array_last(&act->beats)->arguments);
		free(array_last(&act->beats)->results);
	}
}

/* If the lines from @start on repeat those of the call above, they are counted there. */
static void fold(struct act *act, struct spot *spot, size_t start)
{
	struct beat *beats = act->beats.items;
	size_t length = act->beats.count - start, previous = spot->previous;
	bool same = previous != SIZE_MAX && start - previous == length;

	for (size_t i = 0; same && i < length; i++)
		same = same_beat(&beats[previous + i], &beats[start + i]) &&
		       (!i || beats[previous + i].repeats == beats[start + i].repeats);
	if (!same) {
		spot->previous = start;
		return;
	}
	for (size_t i = 0; i < length; i++)
		beats[previous + i].duration += beats[start + i].duration;
	beats[previous].repeats++;
	drop_beats(act, start);
}

static void tell_call(struct teller *teller, struct spot *spot, struct twig *twig,
		      const struct cue *cue);

/* A call that no cue describes is left out, and its callees take its place. */
static void tell_callees(struct teller *teller, struct spot *spot, struct twig *parent)
{
	for (struct twig *twig = parent->first; twig; twig = twig->next) {
		const struct cue *cue = find_cue(teller, twig);

		/* Where a kernel has two of a cue's names, one may only wrap the other. */
		if (cue && cue == spot->cue && twig->func != spot->twig->func)
			cue = NULL;
		if (cue)
			tell_call(teller, spot, twig, cue);
		else
			tell_callees(teller, spot, twig);
	}
}

static void tell_call(struct teller *teller, struct spot *spot, struct twig *twig,
		      const struct cue *cue)
{
	size_t start = teller->act ? teller->act->beats.count : 0;

	if (teller->act) {
		add_beat(teller, spot, twig, cue);
		twig->taken = true;
	}
	teller->seen[cue - teller->scene->cues.items] = true;
	tell_callees(teller, &(struct spot){ twig, cue, spot->depth + 1, SIZE_MAX }, twig);
	if (teller->act)
		fold(teller->act, spot, start);
}

static void tell_scene(struct teller *teller, struct twig *twig)
{
	memset(teller->seen, 0, teller->scene->cues.count * sizeof(*teller->seen));
	tell_call(teller, &(struct spot){ .previous = SIZE_MAX }, twig, teller->scene->cues.items);
}

static bool is_fault(const struct teller *teller, size_t index)
{
	return teller->scene->cues.items[index].need ==
	       (teller->seen[index] ? NEED_NEVER : NEED_ALWAYS);
}

/* The earliest call that no scene has shown, among those that differ least from this scene. */
static void choose(struct teller *teller, struct twig *parent)
{
	for (struct twig *twig = parent->first; twig; twig = twig->next) {
		size_t faults = 0;

		if (!twig->taken && fits(teller->scene->cues.items, twig)) {
			tell_scene(teller, twig);
			for (size_t i = 0; i < teller->scene->cues.count; i++)
				faults += is_fault(teller, i);
			if (!teller->best || faults < teller->fewest ||
			    (faults == teller->fewest && twig->start < teller->best->start)) {
				teller->best = twig;
				teller->fewest = faults;
			}
		}
		choose(teller, twig);
	}
}

static void add_surprise(struct story *story, struct act *act, const struct cue *cue)
{
	struct buffer text = { 0 };

	for (size_t i = 0; i < cue->targets.count; i++)
		buffer_printf(&text, "%s%s", i ? " or " : "", cue->targets.items[i]);
	for (size_t i = 0; i < cue->demands.count && !cue->absent; i++) {
		const struct demand *demand = &cue->demands.items[i];

		buffer_printf(&text, " %s %s %s %s", i ? "and" : "with", demand->label,
			      demand->negated ? "!=" : "=", demand->pattern);
	}
	array_push(&act->surprises,
		   xasprintf(cue->need == NEED_NEVER ? "the lesson expects no call of %s here" :
			     cue->absent	     ? "this kernel has no %s that can be hooked" :
					   "the lesson expects a call of %s, which was not seen",
			     buffer_string(&text)));
	story->unlucky |= !cue->absent;
	buffer_free(&text);
}

static void tell_act(struct story *story, struct act *act, struct forest *forest)
{
	const struct scene *scene = act->scene;
	struct teller teller = { scene, .seen = xcalloc(scene->cues.count, sizeof(bool)) };

	choose(&teller, &forest->root);
	teller.act = act;
	if (teller.best)
		tell_scene(&teller, teller.best);
	for (size_t i = 0; i < (teller.best ? scene->cues.count : 1); i++)
		if (is_fault(&teller, i))
			add_surprise(story, act, &scene->cues.items[i]);
	free(teller.seen);
}

void story_tell(struct story *story, const struct lesson *lesson, struct forest *forest)
{
	*story = (struct story){ lesson, forest };
	for (size_t i = 0; i < lesson->scenes.count; i++) {
		array_push(&story->acts, (struct act){ &lesson->scenes.items[i] });
		tell_act(story, array_last(&story->acts), forest);
	}
}

void story_free(struct story *story)
{
	for (size_t i = 0; i < story->acts.count; i++) {
		struct act *act = &story->acts.items[i];

		drop_beats(act, 0);
		array_free(&act->beats);
		string_array_free(&act->surprises);
	}
	array_free(&story->acts);
}

bool act_goes_on(const struct act *act, size_t index, unsigned int depth)
{
	while (++index < act->beats.count)
		if (act->beats.items[index].depth <= depth)
			return act->beats.items[index].depth == depth;
	return false;
}

char *beat_remark(const struct beat *beat)
{
	struct buffer text = { 0 };

	if (beat->repeats > 1)
		buffer_printf(&text, "x%u", beat->repeats);
	if (beat->interrupts)
		buffer_printf(&text, "%sin a %s", text.length ? ", " : "",
			      context_name(beat->twig->context));
	if (beat->twig->outcome != CALL_RETURNED)
		buffer_printf(&text, "%s%s", text.length ? ", " : "",
			      beat->twig->outcome == CALL_EXITED ? "never returns" :
								   "return not seen");
	return buffer_string(&text);
}
