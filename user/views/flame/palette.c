// SPDX-License-Identifier: GPL-2.0
/* The colours of frames. */
#include "views/flame/palette.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "model/functions.h"

/* A name picks a hue between the two, in degrees, and a lightness near this one, in percent. */
struct range {
	int16_t from;
	int16_t to;
	uint8_t saturation;
	uint8_t lightness;
};

#define LIGHTNESS_SPREAD 10
#define CODE_SHADES (SHADE_MODULE + 1)

struct palette {
	const char *name;
	struct range ranges[CODE_SHADES]; /* user, JIT, kernel, module */
	const char *jit_signs; /* characters that mark a name as the language's own */
};

/* clang-format off */
#define HOT    { {   4,  23, 92, 71 }, { 105, 145, 52, 68 }, {  32,  45, 96, 64 }, {  60,  78, 62, 64 } }
#define IO     { { 200, 216, 82, 73 }, { 170, 184, 55, 66 }, { 228, 252, 80, 79 }, { 272, 294, 62, 79 } }
#define MEM    { {  84, 122, 54, 68 }, {  54,  66, 68, 64 }, { 146, 168, 52, 59 }, { 184, 198, 58, 68 } }
#define WAKEUP { { 158, 176, 56, 68 }, { 115, 140, 48, 73 }, { 184, 198, 72, 60 }, { 210, 226, 70, 76 } }

/* One hue, in which the kinds of code differ mostly by depth of colour. */
#define ONLY(hue, light) {                                                               \
	{ (hue) - 6, (hue) + 6, 78, light }, { (hue) - 20, (hue) - 12, 70, (light) + 9 }, \
	{ (hue) + 8, (hue) + 16, 88, (light) - 9 }, { (hue) + 14, (hue) + 22, 45, light } }

static const struct palette palettes[] = {
	{ "hot", HOT },
	{ "cpu", HOT },
	{ "io", IO },
	{ "mem", MEM },
	{ "wakeup", WAKEUP },
	{ "chain", IO },
	{ "java", HOT, "/." },
	{ "js", HOT, "/ " },
	{ "perl", HOT, ":." },
	{ "red", ONLY(0, 76) },
	{ "green", ONLY(120, 68) },
	{ "blue", ONLY(216, 79) },
	{ "aqua", ONLY(180, 66) },
	{ "yellow", ONLY(52, 66) },
	{ "purple", ONLY(284, 79) },
	{ "orange", ONLY(28, 68) },
};
/* clang-format on */

static const struct range callers[CODE_SHADES] = {
	[SHADE_USER] = { 8, 20, 36, 86 },
	[SHADE_JIT] = { 110, 135, 24, 85 },
	[SHADE_KERNEL] = { 208, 220, 36, 85 },
	[SHADE_MODULE] = { 172, 184, 26, 83 },
};

#define INTERRUPT_COLOR 0xd3b3ee
#define HANDOFF_COLOR 0x9fd4f0
#define DIVIDER_COLOR 0xb9b7b2
#define GROWN_COLOR 0xf5675a
#define SHRUNK_COLOR 0x5f9ff0
#define UNCHANGED_COLOR 0xedebe7

const char *const *palette_names(void)
{
	static const char *names[ARRAY_SIZE(palettes) + 1];

	for (size_t i = 0; i < ARRAY_SIZE(palettes); i++)
		names[i] = palettes[i].name;
	return names;
}

const struct palette *palette_named(const char *name)
{
	const struct palette *palette = palettes;

	while (strcmp(palette->name, name))
		palette++;
	return palette;
}

/* The one that goes with the kind of profile. */
static const struct palette *palette_for(const struct merged_tree *tree)
{
	static const char *const kinds[][2] = {
		{ "offcpu", "io" },  { "offwake", "chain" }, { "wakeup", "wakeup" },
		{ "faults", "mem" }, { "malloc", "mem" },
	};
	const char *unit = tree->run.unit ?: "";

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(kinds[i][0], tree->run.profile_kind ?: ""))
			return palette_named(kinds[i][1]);
	if (!strcmp(unit, "bytes") || strstr(unit, "faults"))
		return palette_named("mem");
	return palette_named(tree->merging.weight == WEIGHT_OFFCPU ? "io" : "hot");
}

static uint32_t from_hsl(double hue, double saturation, double lightness)
{
	static const int phases[] = { 0, 8, 4 };
	double reach = saturation * MIN(lightness, 1 - lightness);
	uint32_t color = 0;

	for (size_t i = 0; i < ARRAY_SIZE(phases); i++) {
		double k = phases[i] + (hue < 0 ? hue + 360 : hue) / 30;

		k -= k >= 12 ? 12 : 0;
		k = MIN(k - 3, 9 - k);
		color = color << 8 | lround(255 * (lightness - reach * MAX(-1, MIN(k, 1))));
	}
	return color;
}

#define MIDDLE 0x8080

static uint32_t pick(const struct range *range, uint32_t hash, int spread)
{
	double along = (hash & 255) / 255.0, lighter = (hash >> 8 & 255) / 255.0 - 0.5;

	return from_hsl(range->from + along * (range->to - range->from), range->saturation / 100.0,
			(range->lightness + lighter * spread) / 100);
}

static uint32_t mix(uint32_t from, uint32_t to, double share)
{
	uint32_t color = 0;

	for (int shift = 0; shift < 24; shift += 8)
		color |= lround((from >> shift & 255) * (1 - share) + (to >> shift & 255) * share)
			 << shift;
	return color;
}

/* The root lifts small changes into sight. */
uint32_t painter_change_color(const struct painter *painter, uint64_t before, uint64_t after)
{
	if (before == after)
		return UNCHANGED_COLOR;
	return mix(UNCHANGED_COLOR,
		   (after > before) != painter->negate ? GROWN_COLOR : SHRUNK_COLOR,
		   sqrt(1 - (double)MIN(before, after) / MAX(before, after)));
}

/* FNV-1a. Saved pictures must keep their colours, so this is no hash that tuning may change. */
static uint32_t hash_name(const char *name)
{
	uint32_t hash = 0x811c9dc5;

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * 0x01000193;
	return (hash ^ hash >> 16) | 1U << 31;
}

void painter_init(struct painter *painter, const struct merged_tree *tree,
		  const struct palette *palette, bool negate)
{
	*painter = (struct painter){
		.tree = tree,
		.palette = palette ?: palette_for(tree),
		.negate = negate,
		.hashes = xcalloc(catalog_func_count(tree->catalog) + 1, sizeof(uint32_t)),
	};
	if (painter->palette != palette_named("chain"))
		return;
	painter->waking = xcalloc(tree->nodes.count, sizeof(bool));
	for (size_t i = 1; i < tree->nodes.count; i++) {
		uint32_t parent = tree->nodes.items[i].parent;

		if (!strcmp(merged_tree_label(tree, parent), "--"))
			painter->waking[i] = !tree->reversed;
		else
			painter->waking[i] = parent ? painter->waking[parent] : tree->reversed;
	}
}

void painter_free(struct painter *painter)
{
	free(painter->hashes);
	free(painter->waking);
}

static enum shade code_shade(const struct palette *palette, const struct func *func)
{
	if (func->space == SPACE_KERNEL)
		return function_in_module(func) ? SHADE_MODULE : SHADE_KERNEL;
	if (func->space == SPACE_JIT ||
	    (palette->jit_signs && !*func->module && *func->name != '[' &&
	     strpbrk(func->name, palette->jit_signs)))
		return SHADE_JIT;
	return SHADE_USER;
}

static uint32_t code_color(struct painter *painter, uint32_t id)
{
	const struct merged_node *node = &painter->tree->nodes.items[id];
	const struct func *func = merged_tree_func(painter->tree, id);
	enum shade shade = code_shade(painter->palette, func);
	uint32_t *hash = &painter->hashes[node->name];

	if (!*hash)
		*hash = hash_name(func->name);
	if (node->kind == FRAME_CALLER) {
		painter->used[SHADE_CALLER] = true;
		return pick(&callers[shade], *hash, LIGHTNESS_SPREAD / 2);
	}
	if ((painter->waking && painter->waking[id]) || !strcmp(func->module, WAKER_MODULE)) {
		painter->used[SHADE_WAKER] = true;
		return pick(&palette_named("wakeup")->ranges[shade], *hash, LIGHTNESS_SPREAD);
	}
	painter->used[shade] = true;
	return pick(&painter->palette->ranges[shade], *hash, LIGHTNESS_SPREAD);
}

uint32_t painter_color(struct painter *painter, uint32_t id)
{
	const struct merged_node *node = &painter->tree->nodes.items[id];
	const char *label = merged_tree_label(painter->tree, id);

	if (painter->tree->differential)
		return painter_change_color(painter, node->baseline.total, node->total);
	if (*label == '-' && (!label[1] || !strcmp(label, "--")))
		return DIVIDER_COLOR;
	if (node->kind == FRAME_GROUP || node->kind == FRAME_MARK)
		return NEUTRAL_COLOR;
	if (node->kind == FRAME_HANDOFF) {
		painter->used[SHADE_HANDOFF] = true;
		return HANDOFF_COLOR;
	}
	if (node->kind != FRAME_INTERRUPT)
		return code_color(painter, id);
	painter->used[SHADE_INTERRUPT] = true;
	return INTERRUPT_COLOR;
}

static size_t change_legend(const struct painter *painter, struct swatch *legend)
{
	static const struct {
		uint64_t before;
		uint64_t after;
		const char *meaning;
	} steps[] = { { 1, 0, "gone" },	  { 2, 1, "-50%" },  { 10, 9, "-10%" }, { 1, 1, "same" },
		      { 10, 11, "+10%" }, { 1, 2, "+100%" }, { 0, 1, "new" } };

	_Static_assert(ARRAY_SIZE(steps) <= SHADES, "the legend is too long");
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		legend[i] = (struct swatch){ painter_change_color(painter, steps[i].before,
								  steps[i].after),
					     steps[i].meaning };
	return ARRAY_SIZE(steps);
}

static uint32_t typical_color(const struct painter *painter, enum shade shade)
{
	switch (shade) {
	case SHADE_CALLER:
		return pick(&callers[SHADE_KERNEL], MIDDLE, 0);
	case SHADE_WAKER:
		return pick(&palette_named("wakeup")->ranges[SHADE_KERNEL], MIDDLE, 0);
	case SHADE_INTERRUPT:
		return INTERRUPT_COLOR;
	case SHADE_HANDOFF:
		return HANDOFF_COLOR;
	default:
		return pick(&painter->palette->ranges[shade], MIDDLE, 0);
	}
}

size_t painter_legend(const struct painter *painter, struct swatch legend[SHADES])
{
	static const char *const meanings[SHADES] = {
		[SHADE_USER] = "user",
		[SHADE_JIT] = "JIT",
		[SHADE_KERNEL] = "kernel",
		[SHADE_MODULE] = "module",
		[SHADE_CALLER] = "pale: a caller that is not hooked",
		[SHADE_WAKER] = "waker",
		[SHADE_INTERRUPT] = "interrupt",
		[SHADE_HANDOFF] = "hand-off",
	};
	size_t count = 0;

	if (painter->tree->differential)
		return change_legend(painter, legend);
	for (int shade = 0; shade < SHADES; shade++)
		if (painter->used[shade])
			legend[count++] =
				(struct swatch){ typical_color(painter, shade), meanings[shade] };
	/* Folded stacks without marks may be anybody's code. */
	return count == 1 && painter->used[SHADE_USER] ? 0 : count;
}
