// SPDX-License-Identifier: GPL-2.0
/* Prints a lesson's walkthrough for a terminal. */
#include "base/alloc.h"
#include "base/color.h"
#include "learn/render.h"

static void put_scene_heading(struct printer *printer, const struct walkthrough *walkthrough,
			      size_t index)
{
	char *lead = xasprintf("%zu. ", index + 1);

	print_heading(printer, lead, walkthrough->lesson->scenes.items[index].title);
	free(lead);
}

static void put_scene(struct printer *printer, const struct walkthrough *walkthrough, size_t index,
		      bool blanks)
{
	const struct scene_result *result = &walkthrough->scene_results.items[index];

	put_scene_heading(printer, walkthrough, index);
	if (result->scene->sentence)
		print_prose(printer, "", "", result->scene->sentence);
	if (result->timeline.lines.count)
		print_newline(printer);
	render_timeline_text(printer, walkthrough->forest->catalog, &result->timeline, blanks);
	for (size_t i = 0; i < result->mismatches.count; i++)
		print_prose(printer, COLOR_RED, "Note: ", result->mismatches.items[i]);
}

static void put_opening(struct printer *printer, const struct walkthrough *walkthrough, bool blanks)
{
	const struct lesson *lesson = walkthrough->lesson;
	struct buffer text = { 0 };

	print_prose(printer, COLOR_BOLD COLOR_CYAN, "", lesson->title);
	for (size_t i = 0; i < lesson->paragraphs.count; i++) {
		print_newline(printer);
		print_prose(printer, "", "", lesson->paragraphs.items[i]);
	}
	render_add_workload(walkthrough, &text);
	print_block(printer, &text);
	print_newline(printer);
	text = (struct buffer){ 0 };
	render_add_origin(walkthrough, &text);
	print_prose(printer, COLOR_DIM, "", buffer_string(&text));
	buffer_free(&text);
	if (blanks) {
		print_newline(printer);
		print_prose(printer, "", "", WORDS_WORKSHEET);
	}
}

static void put_closing(struct printer *printer, const struct walkthrough *walkthrough)
{
	const string_array *exercises = &walkthrough->lesson->exercises;
	struct buffer script = { 0 };

	render_add_script(walkthrough, MIN(printer->width, WIDEST_PROSE) - 4, &script);
	if (script.length) {
		print_heading(printer, "", WORDS_UNAIDED);
		print_prose(printer, "", "", WORDS_UNAIDED_HOW);
		print_block(printer, &script);
	}
	if (exercises->count)
		print_heading(printer, "", WORDS_EXERCISES);
	for (size_t i = 0; i < exercises->count; i++)
		print_prose(printer, "", "- ", exercises->items[i]);
}

static void put_answers(struct printer *printer, const struct walkthrough *walkthrough)
{
	print_prose(printer, COLOR_BOLD COLOR_CYAN, WORDS_ANSWERS, walkthrough->lesson->title);
	for (size_t scene = 0; scene < walkthrough->scene_results.count; scene++) {
		const struct timeline *timeline = &walkthrough->scene_results.items[scene].timeline;

		put_scene_heading(printer, walkthrough, scene);
		for (size_t i = 0; i < timeline->lines.count; i++) {
			const struct walkthrough_row *row = timeline->lines.items[i].row;
			char *lead, *answer;

			if (!row->sentence)
				continue;
			lead = xasprintf("(%u) ", row->number);
			answer = xasprintf("%s: %s", row_name(row), row->sentence);
			print_prose(printer, "", lead, answer);
			free(lead);
			free(answer);
		}
	}
}

void render_text(const struct walkthrough *walkthrough, struct edition edition,
		 struct output *output)
{
	struct printer printer = printer_for(output);

	if (edition.scenes) {
		put_opening(&printer, walkthrough, edition.blanks);
		for (size_t i = 0; i < walkthrough->scene_results.count; i++)
			put_scene(&printer, walkthrough, i, edition.blanks);
		put_closing(&printer, walkthrough);
	}
	if (edition.scenes && edition.answers) {
		print_newline(&printer);
		while (printer.at < MIN(printer.width, WIDEST_PROSE))
			print_text(&printer, COLOR_DIM, "─");
		print_newline(&printer);
	}
	if (edition.answers)
		put_answers(&printer, walkthrough);
}
