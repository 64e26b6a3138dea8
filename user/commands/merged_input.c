// SPDX-License-Identifier: GPL-2.0
/* Reads a command's input files into one merged tree, for flame, report, diff and export. */
#include "commands/merged_input.h"

#include "base/message.h"
#include "views/report/report.h"

bool parse_decimal(const char *text, const char *suffix, double *number)
{
	char *end;

	*number = strtod(text, &end);
	return end != text && end == text + strspn(text, "0123456789.") && !strcmp(end, suffix);
}

int option_percent_limit(void *field, const char *option, const char *value)
{
	struct percent_limit *limit = field;

	limit->given = true;
	if ((parse_decimal(value, "", &limit->percent) ||
	     parse_decimal(value, "%", &limit->percent)) &&
	    limit->percent <= 100)
		return 0;
	return msg_error("%s: '%s' is not a percentage from 0 to 100", option, value);
}

int merged_input_open(struct merged_input *merged_input, struct merged_input_settings *settings,
		      const struct arguments *arguments)
{
	struct buffer selection = { 0 };

	merged_input->settings = settings;
	merged_input->shows_weightless = false;
	if (input_set_open_all(&merged_input->input_set, arguments->operands, arguments->count,
			       settings->output)) {
		filter_options_free(&settings->input.filter);
		return -1;
	}
	settings->input.filter.clip = true;
	merged_input->input_set.settings = settings->input;
	merged_tree_init(&merged_input->tree, settings->merging.weight);
	merged_input->tree.merging = settings->merging;
	/* Threads run side by side, so one order would shred them. */
	if (settings->merging.in_order && settings->merging.grouping == GROUP_COMM)
		merged_input->tree.merging.grouping = GROUP_TID;
	filter_describe(&settings->input.filter, &selection);
	merged_input->tree.selection = buffer_string(&selection);
	return 0;
}

static int read_next(struct merged_input *merged_input)
{
	return input_set_replay(&merged_input->input_set,
				merged_tree_sink_new(&merged_input->tree));
}

static int read_sides(struct merged_input *merged_input)
{
	struct merged_tree *tree = &merged_input->tree;

	for (int side = 0; side < 2; side++) {
		tree->to_baseline = !side;
		if (read_next(merged_input))
			return -1;
		tree->compared[side] = merged_input->input_set.names.items[side];
		if (tree->two_columns)
			return msg_error("%s has two columns, and so is a comparison already; "
					 "give it alone",
					 tree->compared[side]);
	}
	tree->differential = true;
	return 0;
}

static int explain_no_weight(const struct merged_input *merged_input)
{
	const struct merged_tree *tree = &merged_input->tree;

	if (!tree->calls && !tree->sampled) {
		if (filter_selects(&merged_input->settings->input.filter))
			return msg_error("nothing is left by this choice: %s", tree->selection);
		return msg_error("there is nothing to show");
	}
	if (tree->sampled)
		return msg_error("every stack weighs 0, so there is nothing to show");
	if (tree->merging.weight == WEIGHT_OFFCPU)
		return msg_error("no call was seen to leave the CPU; --weight wall shows all time");
	return msg_error("no call has a known duration; --weight calls shows their number");
}

static int check(const struct merged_input *merged_input)
{
	const struct merged_tree *tree = &merged_input->tree;
	enum weight weight = tree->merging.weight;

	if (tree->sampled && (weight == WEIGHT_ONCPU || weight == WEIGHT_OFFCPU))
		return msg_error("--weight %s is for recorded calls; samples have their own weight",
				 weight == WEIGHT_ONCPU ? "oncpu" : "offcpu");
	if (tree->two_columns && tree->two_columns < tree->inputs)
		return msg_error("stacks with two columns cannot be merged with plain ones");
	if (merged_input->settings->compare && !tree->differential)
		return msg_error("%s has nothing to be compared with; name a second file",
				 merged_input->input_set.names.items[0]);
	if (merged_input->shows_weightless && tree->calls)
		return 0;
	return tree->sums[0] || tree->sums[1] ? 0 : explain_no_weight(merged_input);
}

int merged_input_read(struct merged_input *merged_input)
{
	if (merged_input->settings->compare && merged_input->input_set.count == 2 &&
	    read_sides(merged_input))
		return -1;
	while (input_set_more(&merged_input->input_set))
		if (read_next(merged_input))
			return -1;
	input_set_remark(&merged_input->input_set);
	if (check(merged_input))
		return -1;
	if (merged_input->settings->normalize)
		merged_tree_normalize(&merged_input->tree);
	merged_tree_finish(&merged_input->tree);
	return 0;
}

int merged_input_close(struct merged_input *merged_input, int status)
{
	merged_tree_free(&merged_input->tree);
	return input_set_close(&merged_input->input_set, status);
}
