// SPDX-License-Identifier: GPL-2.0
/* Chooses among the events of a file. */
#include "import/event_choice.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "import/perf_line.h"

#define MOST_EVENTS 256
#define EVENTS_SHOWN 8

static struct span name_of(const struct named_event *event)
{
	return (struct span){ event->name, event->name + event->length };
}

/* "cycles:u" and "cycles:k" count the same thing, and so do a hybrid CPU's two kinds of core. */
static bool is_wanted(const struct event_choice *events, const char *chosen, struct span name)
{
	if (chosen)
		return span_is(name, chosen) || span_is(perf_event_base(name), chosen);
	return !events->met.count ||
	       span_equal(perf_event_base(name), perf_event_base(name_of(events->met.items)));
}

static struct named_event *find(struct event_choice *events, const char *chosen, struct span name)
{
	struct named_event event = { .length = span_length(name) };

	for (size_t i = 0; i < events->met.count; i++)
		if (span_equal(name_of(&events->met.items[i]), name))
			return &events->met.items[i];
	event.wanted = is_wanted(events, chosen, name);
	if (events->met.count >= (event.wanted ? 2 * MOST_EVENTS : MOST_EVENTS))
		return NULL;
	event.name = xcalloc(1, event.length + 1);
	memcpy(event.name, name.start, event.length);
	array_push(&events->met, event);
	return array_last(&events->met);
}

bool event_choice_admit(struct event_choice *events, struct reading *reading, struct span name)
{
	const char *chosen = reading->import->options.event ?: events->usual;
	struct named_event *event;

	if (events->all && !chosen)
		return true;
	event = find(events, chosen, name);
	if (!event) {
		events->unlisted++;
		return false;
	}
	event->samples++;
	return event->wanted;
}

/* Returns false if there are none. */
static bool describe(const struct event_choice *events, bool wanted, struct buffer *text)
{
	uint64_t others = wanted ? 0 : events->unlisted;
	unsigned int shown = 0;

	for (size_t i = 0; i < events->met.count; i++) {
		const struct named_event *event = &events->met.items[i];

		if (event->wanted != wanted)
			continue;
		if (shown < EVENTS_SHOWN)
			buffer_printf(text, "%s%s (%s sample%s)", shown++ ? ", " : "",
				      event->length ? event->name : "an unnamed event",
				      format_count(event->samples).text, plural(event->samples));
		else
			others += event->samples;
	}
	if (others)
		buffer_printf(text, ", others (%s)", format_count(others).text);
	return shown;
}

void event_choice_finish(struct event_choice *events, struct reading *reading)
{
	const char *chosen = reading->import->options.event, *name = reading->stream->name;
	struct buffer read = { 0 }, passed = { 0 };
	bool some = describe(events, true, &read);

	if (!reading->status && describe(events, false, &passed)) {
		if (!some)
			reading->status = msg_error("%s has no event '%s', only %s", name,
						    chosen ?: events->usual,
						    buffer_string(&passed));
		else
			reading_remark(reading, "read %s and left out %s%s", buffer_string(&read),
				       buffer_string(&passed),
				       chosen ? "" : "; --event chooses another");
	}
	for (size_t i = 0; i < events->met.count; i++)
		free(events->met.items[i].name);
	array_free(&events->met);
	buffer_free(&read);
	buffer_free(&passed);
}
