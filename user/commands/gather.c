// SPDX-License-Identifier: GPL-2.0
/* From the command line to a finished profile. */
#include "commands/gather.h"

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

int gather_open(struct gather *gather, struct gather_settings *settings,
		const struct arguments *arguments)
{
	struct buffer selection = { 0 };

	gather->settings = settings;
	if (viewing_open_all(&gather->viewing, arguments->operands, arguments->count,
			     settings->output)) {
		filter_options_free(&settings->input.filter);
		return -1;
	}
	settings->input.filter.clip = true;
	gather->viewing.settings = settings->input;
	profile_init(&gather->profile, settings->merging.weight);
	gather->profile.merging = settings->merging;
	/* Threads run side by side, so one order would shred them. */
	if (settings->merging.in_order && settings->merging.grouping == GROUP_COMM)
		gather->profile.merging.grouping = GROUP_TID;
	filter_describe(&settings->input.filter, &selection);
	gather->profile.selection = buffer_string(&selection);
	return 0;
}

static int read_next(struct gather *gather)
{
	return viewing_replay(&gather->viewing, profile_sink_new(&gather->profile));
}

static int read_sides(struct gather *gather)
{
	struct profile *profile = &gather->profile;

	for (int side = 0; side < 2; side++) {
		profile->to_baseline = !side;
		if (read_next(gather))
			return -1;
		profile->compared[side] = gather->viewing.names.items[side];
		if (profile->two_columns)
			return msg_error("%s has two columns, and so is a comparison already; "
					 "give it alone",
					 profile->compared[side]);
	}
	profile->differential = true;
	return 0;
}

static int explain_no_weight(const struct gather *gather)
{
	const struct profile *profile = &gather->profile;

	if (!profile->calls && !profile->sampled) {
		if (filter_selects(&gather->settings->input.filter))
			return msg_error("nothing is left by this choice: %s", profile->selection);
		return msg_error("there is nothing to show");
	}
	if (profile->sampled)
		return msg_error("every stack weighs 0, so there is nothing to show");
	if (profile->merging.weight == WEIGHT_OFFCPU)
		return msg_error("no call was seen to leave the CPU; --weight wall shows all time");
	return msg_error("no call has a known duration; --weight calls shows their number");
}

static int check(const struct gather *gather)
{
	const struct profile *profile = &gather->profile;
	enum weight weight = profile->merging.weight;

	if (profile->sampled && (weight == WEIGHT_ONCPU || weight == WEIGHT_OFFCPU))
		return msg_error("--weight %s is for recorded calls; samples have their own weight",
				 weight == WEIGHT_ONCPU ? "oncpu" : "offcpu");
	if (profile->two_columns && profile->two_columns < profile->inputs)
		return msg_error("stacks with two columns cannot be merged with plain ones");
	if (gather->settings->compare && !profile->differential)
		return msg_error("%s has nothing to be compared with; name a second file",
				 gather->viewing.names.items[0]);
	return profile->sums[0] || profile->sums[1] ? 0 : explain_no_weight(gather);
}

int gather_read(struct gather *gather)
{
	if (gather->settings->compare && gather->viewing.count == 2 && read_sides(gather))
		return -1;
	while (viewing_more(&gather->viewing))
		if (read_next(gather))
			return -1;
	viewing_remark(&gather->viewing);
	if (check(gather))
		return -1;
	if (gather->settings->normalize)
		profile_normalize(&gather->profile);
	profile_finish(&gather->profile);
	return 0;
}

int gather_close(struct gather *gather, int status)
{
	profile_free(&gather->profile);
	return viewing_close(&gather->viewing, status);
}
