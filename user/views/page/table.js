// SPDX-License-Identifier: GPL-2.0
// The sortable table of functions.
// @ts-check
/// <reference path="focus.js" />
/// <reference path="list.js" />

/**
 * Of the calls that returned. Bucket n counts durations from 2^(n/2) ns.
 * @typedef {{count: number, sum: number, max: number, buckets: Uint32Array}} Timing
 */

const SPARK_BUCKETS = 96;

/** @param {Model} model */
function timeFunctions({ calls, tree }) {
	/** @type {(Timing | undefined)[]} */
	const timings = [];
	let [least, most] = [SPARK_BUCKETS, 0];
	for (let call = 0; call < calls.size; call++) {
		if (calls.outcome(call) !== RETURNED)
			continue;
		const ns = calls.duration[call];
		const bucket = clamp(Math.floor(2 * Math.log2(ns)), 0, SPARK_BUCKETS - 1);
		const timing = timings[tree.func[calls.node[call]]] ??=
			{ count: 0, sum: 0, max: 0, buckets: new Uint32Array(SPARK_BUCKETS) };
		timing.count++;
		timing.sum += ns;
		timing.max = Math.max(timing.max, ns);
		timing.buckets[bucket]++;
		least = Math.min(least, bucket);
		most = Math.max(most, bucket);
	}
	return { timings, least, most };
}

/** @param {Uint32Array} buckets */
function sparkline(buckets) {
	const [svg, path] = ["svg", "path"].map((tag) =>
		document.createElementNS("http://www.w3.org/2000/svg", tag));
	const tallest = Math.max(...buckets);
	const bars = Array.from(buckets, (count, x) =>
		(count ? `M${x} 1v${-Math.max(0.1, count / tallest)}h.85V1z` : ""));
	svg.setAttribute("class", "spark");
	svg.setAttribute("viewBox", `0 0 ${Math.max(buckets.length, 12)} 1`);
	svg.setAttribute("preserveAspectRatio", "none");
	path.setAttribute("d", bars.join(""));
	svg.append(path);
	return svg;
}

/** @type {(model: Model) => Column[]} */
function timingColumns(model) {
	const { timings, least, most } = timeFunctions(model);
	/** @type {(title: string, figure: (timing: Timing) => number) => Column} */
	const column = (title, figure) => {
		/** @param {number} id */
		const key = (id) => {
			const timing = timings[id];
			return timing ? figure(timing) : -1;
		};
		return { title, style: "number", width: 88, key, cell: (id) => (key(id) < 0 ? "" : formatTime(key(id))) };
	};
	const { interrupted } = model;
	/** @type {Column} */
	const interrupts = { title: "Interrupts", style: "number", width: 88, key: (id) => interrupted[id],
		cell: (id) => (interrupted[id] ? formatTime(interrupted[id]) : "") };
	return [
		...interrupted.some(Boolean) ? [interrupts] : [],
		column("Mean", ({ sum, count }) => sum / count),
		column("Max", ({ max }) => max),
		{ title: "Durations", style: "spare", width: 104, cell: (id) => {
			const buckets = timings[id]?.buckets.subarray(least, most + 1);
			return buckets ? sparkline(buckets) : "";
		} },
	];
}

/**
 * Wide enough for any of the profile's weights.
 * @param {Model} model
 */
function amountWidth(model) {
	const { total, totalBefore } = model.tree;
	const digits = model.brief(total[0] + totalBefore[0]).length + model.facts.decimals;
	return Math.max(92, 24 + 7 * digits);
}

/**
 * Wide enough for the names, short of very long ones.
 * @param {Func[]} funcs
 */
const nameWidth = (funcs) => clamp(funcs.reduce((most, { name }) => Math.max(most, 42 + 7.3 * name.length), 0), 132, 260);

/** @typedef {(item: number) => bigint} Weigh */

/**
 * A weight, and its share or its change.
 * @type {(model: Model, title: string, after: Weigh, before: Weigh) => Column[]}
 */
function weightColumns(model, title, after, before) {
	const width = amountWidth(model);
	/** @type {Column} */
	const weight = { title, style: "number", width, key: after, cell: (item) => model.brief(after(item)) };
	if (!model.facts.differential)
		return [weight, { title: "", style: "number", width: 76,
			cell: (item) => shareCell(ratio(after(item), model.total)) }];
	/** @param {number} item */
	const cell = (item) => {
		const [from, to] = [before(item), after(item)];
		return from === to ? "" : make("span", (to > from) !== model.facts.negate ? "grown" : "shrunk",
			`${model.change(from, to)} (${model.growth(from, to)})`);
	};
	return [weight, { title: `${title} change`, style: "number", width: width + 90, cell,
		key: (item) => after(item) - before(item) }];
}

class FunctionTable {
	/** @param {Model} model @param {Focus} focus */
	constructor(model, focus) {
		const { funcs } = model;
		/** @type {Column[]} */
		const names = [
			{ title: "Function", style: "name", room: nameWidth(funcs), key: (id) => funcs[id].name,
				cell: (id) => [chip(funcs[id].color), focus.label(funcs[id])] },
			{ title: "Object", style: "dim spare", width: 112, key: (id) => funcs[id].object,
				cell: (id) => funcs[id].object },
		];
		/** @type {Column} */
		const count = { title: model.facts.sampled ? "Samples" : "Calls", style: "number", width: 80,
			key: (id) => funcs[id].calls, cell: (id) => (funcs[id].calls ? formatCount(funcs[id].calls) : "") };
		const selves = weightColumns(model, "Self", (id) => funcs[id].self, (id) => funcs[id].selfBefore);
		this.columns = [
			...names.slice(0, funcs.some(({ object }) => object) ? 2 : 1),
			...weightColumns(model, "Total", (id) => funcs[id].total, (id) => funcs[id].totalBefore),
			...selves,
			...funcs.some(({ calls }) => calls) ? [count] : [],
			...model.timed && !model.facts.differential ? timingColumns(model) : [],
		];
		this.focus = focus;
		/** @type {{top: number, cursor: number} | undefined} Where it was when the search began. */
		this.place = undefined;
		this.sorted = Int32Array.from(funcs.filter((func) => !func.group || func.self), ({ id }) => id);
		this.list = new List(byId("functions"), this.columns, {
			isPicked: (id) => id === focus.func,
			pick: (id) => focus.pick(id, this),
			empty: () => focus.describeNoMatch(),
		});
		this.columns.forEach((_, index) =>
			this.list.headings[index].addEventListener("click", () => this.sortBy(index)));
		this.sortBy(this.columns.indexOf(selves[model.facts.differential ? 1 : 0]));
		focus.follow((change, source) => this.update(change, source));
	}

	/**
	 * Numbers go down and names up, the first time.
	 * @param {number} index
	 */
	sortBy(index) {
		const { key, style } = this.columns[index];
		const { headings } = this.list;
		if (!key)
			return;
		const before = headings[index].getAttribute("aria-sort");
		const down = before ? before === "ascending" : style === "number";
		const keys = this.focus.model.funcs.map(({ id }) => key(id));
		this.sorted.sort((a, b) => (down ? -1 : 1) * compare(keys[a], keys[b]) || a - b);
		for (const heading of headings)
			heading.removeAttribute("aria-sort");
		headings[index].setAttribute("aria-sort", down ? "descending" : "ascending");
		this.filter();
		this.list.moveTo(0);
	}

	/** The picked function is listed even if it does not match. */
	filter() {
		const { matches, func } = this.focus;
		this.list.setItems(matches ? this.sorted.filter((id) => matches.funcs[id] || id === func) : this.sorted);
	}

	/** A search starts from the top, and its end goes back to the pick, or to the place before it. */
	followSearch() {
		const { list, focus: { matches, func } } = this;
		const place = this.place ?? { top: list.view.top, cursor: list.cursor };
		this.place = matches && place;
		this.filter();
		list.cursor = matches ? 0 : place.cursor;
		list.view.scrollTo(matches ? 0 : place.top);
		if (!matches)
			list.reveal(func);
	}

	/** @type {(change: Change, source?: object) => void} */
	update(change, source) {
		if (change === "search") {
			this.followSearch();
		} else if (change === "pick" && source !== this) {
			this.filter();
			this.list.reveal(this.focus.func);
		}
		this.list.view.redraw();
	}
}
