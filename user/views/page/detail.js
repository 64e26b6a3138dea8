// SPDX-License-Identifier: GPL-2.0
// The side panel: the picked function's figures, durations, callers, callees and slowest calls.
// @ts-check
/// <reference path="focus.js" />

const FEW_LINKS = 6;
const MANY_LINKS = 200;
const HEAVIEST = 15;
const SLOWEST = 10;
const HISTOGRAM_BARS = 32;

/** @type {(figures: string[][]) => HTMLElement} */
const figureList = (figures) => make("dl", "figures", ...figures.map(([name, value]) =>
	make("div", "", make("dt", "", name), make("dd", "", value))));

/** @type {(id: string, title: string, ...content: Content[]) => HTMLElement} */
function part(id, title, ...content) {
	const element = make("div", "", make("h3", "", title), ...content);
	element.id = id;
	return element;
}

/** @type {(share: number, action: () => void, ...content: Content[]) => HTMLElement} */
function link(share, action, ...content) {
	const button = filled(make("button", "link", ...content), share);
	button.addEventListener("click", action);
	return button;
}

/** @type {(model: Model, func: Func) => HTMLElement} */
function sourceLink({ facts }, { source }) {
	const version = facts.site.split("/").slice(-4)[0];
	return Object.assign(make("a", "source", `source (${version})`),
		{ href: facts.site + source, target: "_blank", rel: "noreferrer" });
}

/**
 * The weight that goes from each caller to the function, and from it to each callee. Under
 * recursion, a step counts once in a stack.
 * @type {(tree: Tree, func: number) => Map<number, bigint>[]}
 */
function neighboursOf({ parent, func: funcOf, total, size }, func) {
	/** @type {Map<number, bigint>[]} */
	const [callers, callees] = [new Map(), new Map()];
	for (let node = 1; node < size; node++) {
		const [from, to] = [funcOf[parent[node]], funcOf[node]];
		if ((from !== func && to !== func) || !from)
			continue;
		let outer = parent[node];
		while (outer && (funcOf[outer] !== to || funcOf[parent[outer]] !== from))
			outer = parent[outer];
		if (!outer && to === func)
			callers.set(from, (callers.get(from) ?? 0n) + total[node]);
		if (!outer && from === func)
			callees.set(to, (callees.get(to) ?? 0n) + total[node]);
	}
	return [callers, callees];
}

/** The durations of one function's calls. Bars divide their range evenly on a logarithmic scale. */
class Durations {
	/** @param {Model} model @param {number} func */
	constructor(model, func) {
		const { calls } = model;
		this.calls = calls;
		this.all = model.callsAt(model.nodesOf((id) => id === func, false));
		this.sorted = this.ofReturned().sort();
		const [least, most] = [Math.max(1, this.percentile(0)), this.percentile(100) + 1];
		// The axis spans a factor of two at least, or jitter would look like a distribution.
		const slack = Math.sqrt(Math.max(1, 2 * least / most));
		this.least = least / slack;
		this.most = Math.max(most * slack, 2);
	}

	ofReturned() {
		const { all, calls } = this;
		const durations = new Float64Array(all.length);
		let count = 0;
		for (let i = 0; i < all.length; i++)
			if (calls.outcome(all[i]) === RETURNED)
				durations[count++] = calls.duration[all[i]];
		return durations.subarray(0, count);
	}

	/**
	 * By nearest rank.
	 * @param {number} percent
	 */
	percentile(percent) {
		return this.sorted[Math.max(0, Math.ceil(this.sorted.length * percent / 100) - 1)];
	}

	/**
	 * Where a bar begins; the one after the last gives the end.
	 * @param {number} bar
	 */
	edge(bar) {
		if (bar === HISTOGRAM_BARS)
			return this.most;
		return bar ? this.least * (this.most / this.least) ** (bar / HISTOGRAM_BARS) :
			Math.min(this.least, this.percentile(0));
	}

	counts() {
		/** @param {number} bar */
		const below = (bar) => bisect(0, this.sorted.length, (i) => this.sorted[i] >= this.edge(bar));
		return Array.from({ length: HISTOGRAM_BARS }, (_, bar) => below(bar + 1) - below(bar));
	}

	/**
	 * Of one bar, or of all calls, those that never returned among them.
	 * @param {number} bar
	 */
	slowest(bar) {
		const { all, calls } = this;
		const { duration } = calls;
		const [from, to] = bar === NONE ? [0, Infinity] : [this.edge(bar), this.edge(bar + 1)];
		/** @type {number[]} */
		const best = [];
		let floor = -1;
		for (let at = 0; at < all.length; at++) {
			const call = all[at];
			if (duration[call] <= floor || duration[call] < from || duration[call] >= to ||
				(bar !== NONE && calls.outcome(call) !== RETURNED))
				continue;
			best.splice(bisect(0, best.length, (i) => duration[best[i]] < duration[call]), 0, call);
			if (best.length > SLOWEST)
				best.pop();
			floor = best.length < SLOWEST ? -1 : duration[best[SLOWEST - 1]];
		}
		return best;
	}
}

class Detail {
	/** @param {Model} model @param {Focus} focus */
	constructor(model, focus) {
		this.model = model;
		this.focus = focus;
		this.panel = byId("detail");
		this.shown = NONE;
		this.callPart = make("div", "picked");
		this.showOverview();
		focus.follow((change) => ["pick", "reset"].includes(change) && this.update());
	}

	update() {
		const { func, call } = this.focus;
		if (func !== this.shown) {
			const focused = this.panel.contains(document.activeElement);
			if ((this.shown = func) === NONE)
				this.showOverview();
			else
				this.showFunction(this.model.funcs[func]);
			this.panel.scrollTop = 0;
			if (focused)
				this.panel.focus();
		}
		// The list that was just clicked stays under the pointer.
		const anchor = this.panel.querySelector("#slowest :focus");
		const before = anchor?.getBoundingClientRect().top ?? 0;
		this.showCall(call);
		this.panel.scrollTop += (anchor?.getBoundingClientRect().top ?? 0) - before;
	}

	/** @param {number} call */
	showCall(call) {
		this.callPart.replaceChildren();
		if (call !== NONE) {
			const [text, ...facts] = describeCall(this.model, call);
			this.callPart.append(part("picked-call", this.model.facts.sampled ? "This sample" : "This call",
				make("p", "call", text), ...facts.map((fact) => make("p", "dim", fact)),
				...this.interruptLinks(call)));
		}
	}

	/**
	 * The longest of those that struck it.
	 * @param {number} call
	 */
	interruptLinks(call) {
		const { calls } = this.model;
		const { duration } = calls;
		return calls.interrupts(call).sort((a, b) => duration[b] - duration[a]).slice(0, FEW_LINKS).map((other) =>
			link(duration[other] / duration[call], () => this.focus.pickCall(other),
				make("span", "name", chip(this.model.funcOf(other).color), this.model.funcOf(other).name),
				make("span", "", formatTime(duration[other]))));
	}

	/** @type {(weights: [number, bigint][], whole: bigint, limit: number) => HTMLElement} */
	functionLinks(weights, whole, limit) {
		const { model } = this;
		const links = weights.sort((a, b) => compare(b[1], a[1])).slice(0, limit).map(([id, weight]) => {
			const { name, color } = model.funcs[id];
			const button = link(ratio(weight, whole), () => this.focus.pick(id),
				make("span", "name", chip(color), name), make("span", "", model.brief(weight)));
			button.title = `${name}: ${formatShare(ratio(weight, whole))}`;
			return button;
		});
		const holder = make("div", "", ...links.length ? links : [make("p", "dim", "none")]);
		if (weights.length > limit)
			holder.append(link(0, () => {
				const longer = this.functionLinks(weights, whole, limit + MANY_LINKS);
				holder.replaceWith(longer);
				longer.querySelectorAll("button")[limit].focus();
			}, make("span", "dim", `${formatCount(weights.length - limit)} more…`)));
		return holder;
	}

	showOverview() {
		const { funcs, total, timed } = this.model;
		/** @type {[number, bigint][]} */
		const selves = funcs.filter(({ self }) => self).map(({ id, self }) => [id, self]);
		this.panel.replaceChildren(
			make("p", "dim", `Pick a function anywhere to see its ${
				timed ? "callers, callees, durations and slowest calls" : "callers and callees"}.`),
			part("heaviest", "Heaviest by themselves", this.functionLinks(selves, total, HEAVIEST)));
	}

	/** @param {Func} func */
	figuresOf(func) {
		const { model } = this;
		/** @type {(name: string, after: bigint, before: bigint) => string[]} */
		const figure = (name, after, before) => [
			`${name} · ${model.facts.differential ? model.growth(before, after) :
				formatShare(ratio(after, model.total))}`,
			model.brief(after),
		];
		const interrupted = model.interrupted[func.id];
		return figureList([
			figure("Total", func.total, func.totalBefore),
			figure("Self", func.self, func.selfBefore),
			...interrupted ? [["Interrupts", formatTime(interrupted)]] : [],
			...func.calls ? [[model.facts.sampled ? "Own samples" : "Calls", formatCount(func.calls)]] : [],
		]);
	}

	/** @param {Func} func */
	showFunction(func) {
		const { model } = this;
		const [callers, callees] = neighboursOf(model.tree, func.id);
		const durations = model.timed && func.calls ? new Durations(model, func.id) : undefined;
		const slowest = make("div", "");
		this.panel.replaceChildren(
			make("h2", "", chip(func.color), func.name),
			make("p", "dim", func.object, ...func.source ? [" · ", sourceLink(model, func)] : []),
			this.figuresOf(func),
			this.callPart,
			durations?.sorted.length ? this.histogram(durations, slowest) : "",
			part("callers", "Callers", this.functionLinks([...callers], func.total, FEW_LINKS)),
			part("callees", "Callees", this.functionLinks([...callees], func.total, FEW_LINKS)),
			slowest);
		if (durations?.all.length)
			this.listSlowest(slowest, durations, NONE);
	}

	/** @type {(holder: HTMLElement, durations: Durations, bar: number) => void} */
	listSlowest(holder, durations, bar) {
		const { calls } = this.model;
		const slowest = durations.slowest(bar);
		const links = slowest.map((call) => {
			const lane = calls.laneOf(call);
			const about = OUTCOMES[calls.outcome(call)] || calls.values(call) || `${lane.name} ${lane.detail}`;
			const button = link(calls.duration[call] / (calls.duration[slowest[0]] || 1),
				() => this.focus.pickCall(call),
				make("span", "", formatTime(calls.duration[call])), make("span", "name dim", about));
			button.title = describeCall(this.model, call).join("\n");
			return button;
		});
		holder.replaceChildren(part("slowest", bar === NONE ? "Slowest calls" : "Slowest calls of that bar", ...links));
	}

	/**
	 * Pressing a bar narrows the list of the slowest.
	 * @type {(durations: Durations, slowest: HTMLElement) => HTMLElement}
	 */
	histogram(durations, slowest) {
		const counts = durations.counts();
		const tallest = Math.max(...counts);
		const bars = counts.map((count, index) => {
			// One slow call in a million must still be seen.
			const bar = filled(make("button", ""), count && Math.max(0.04, count / tallest));
			bar.title = `${counted(count, "call")} from ${formatTime(durations.edge(index))} ` +
				`to ${formatTime(durations.edge(index + 1))}`;
			bar.toggleAttribute("disabled", !count);
			bar.addEventListener("click", () => {
				const pressed = !isPressed(bar);
				for (const other of bars)
					setPressed(other, pressed && other === bar);
				this.listSlowest(slowest, durations, pressed ? index : NONE);
			});
			return bar;
		});
		const ticks = [durations.edge(0), durations.edge(HISTOGRAM_BARS / 2), Math.ceil(durations.most) - 1];
		/** @type {[string, number][]} */
		const ranks = [["Median", 50], ["99%", 99], ["Max", 100]];
		return part("durations", "Durations",
			make("div", "histogram", ...bars),
			make("div", "axis", ...ticks.map((ns) => make("span", "", formatTime(ns)))),
			figureList(ranks.map(([name, percent]) => [name, formatTime(durations.percentile(percent))])));
	}
}
