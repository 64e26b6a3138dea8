// SPDX-License-Identifier: GPL-2.0
// Holds the page's selection, search and range of time, which all its panels follow.
// @ts-check
/// <reference path="matches.js" />

/** @typedef {"pick" | "search" | "before" | "range" | "reset"} Change */

class Focus {
	/** @param {Model} model */
	constructor(model) {
		this.model = model;
		this.func = NONE;
		this.call = NONE;
		/** The node of the merged tree that was picked, or the picked call's. */
		this.node = NONE;
		/** The picked function's calls, in order of id. */
		this.calls = new Uint32Array();
		/** In a differential: widths and shares are those of the first profile. */
		this.before = false;
		this.term = "";
		/** @type {Matches | undefined} */
		this.matches = undefined;
		/** @type {SearchIndex | undefined} */
		this.index = undefined;
		/** @type {Period | undefined} The range of time that the flame graph is narrowed to. */
		this.period = undefined;
		/** @type {CallWeights | undefined} In that range, or in all of the time once a search needs them. */
		this.weights = undefined;
		this.narrowed = model.tree;
		/** @type {((change: Change, source?: object) => void)[]} */
		this.listeners = [];
	}

	/** @param {(change: Change, source?: object) => void} listener */
	follow(listener) {
		this.listeners.push(listener);
	}

	/** @type {(change: Change, source?: object) => void} */
	tell(change, source = undefined) {
		for (const listener of this.listeners)
			listener(change, source);
	}

	/** The merged tree of the range of time, which the first profile of a differential does not have. */
	get tree() {
		return this.before ? this.model.tree : this.narrowed;
	}

	/** @type {(func: number, node: number, call: number) => void} */
	select(func, node, call) {
		const { model } = this;
		/** @param {boolean} beyond */
		const callsOf = (beyond) => model.callsAt(model.nodesOf((id) => id === func, beyond));
		if (func !== this.func) {
			this.calls = func === NONE ? new Uint32Array() : callsOf(model.facts.sampled);
			// A caller that is known only from stacks has no calls; take those that it made.
			if (func !== NONE && !this.calls.length)
				this.calls = callsOf(true);
		}
		[this.func, this.node, this.call] = [func, node, call];
	}

	/**
	 * The view that is the `source` has it in sight already.
	 * @type {(func: number, source?: object, node?: number) => void}
	 */
	pick(func, source = undefined, node = NONE) {
		this.select(func || NONE, node || NONE, NONE);
		this.tell("pick", source);
	}

	/** @type {(call: number, source?: object) => void} */
	pickCall(call, source = undefined) {
		this.select(this.model.funcOf(call).id, this.model.calls.node[call], call);
		this.tell("pick", source);
	}

	/**
	 * Of these calls, the one that a panel goes to if none is in sight: the slowest, and if it can be,
	 * one of the range of time and of the picked node. NONE if there is none.
	 * @param {Uint32Array} ids
	 */
	example(ids = this.calls) {
		const { duration, node } = this.model.calls;
		let [best, bestFit] = [NONE, -1];
		for (let at = 0; at < ids.length; at++) {
			const call = ids[at];
			const fit = (this.weights?.covers(call) === false ? 0 : 2) + Number(node[call] === this.node);
			if (fit > bestFit || (fit === bestFit && duration[call] > duration[best]))
				[best, bestFit] = [call, fit];
		}
		return best;
	}

	/** @param {string} term */
	search(term) {
		this.term = term;
		this.matches = term ? new Matches(this.model, this.index ??= indexForSearch(this.model), term) : undefined;
		this.tell("search");
	}

	/** @param {Period} [period] */
	narrow(period) {
		this.period = period;
		this.weights = period && new CallWeights(this.model, period);
		this.narrowed = this.weights?.tree() ?? this.model.tree;
		this.tell("range");
	}

	/** @param {boolean} before */
	showBefore(before) {
		if (before === this.before)
			return;
		this.before = before;
		this.tell("before");
	}

	/** How much of the flame graph matches, in words. */
	describeMatches() {
		const { model, matches, tree } = this;
		if (!matches)
			return "";
		if (this.before)
			return `Matched before: ${formatShare(ratio(matches.weight(tree.selfBefore), tree.totalBefore[0]))}`;
		const weights = matches.namesOnly ? undefined : this.weights ??= new CallWeights(model, ALWAYS);
		const share = formatShare(ratio(matches.weight(tree.self, weights), tree.total[0]));
		return this.period ? `Matched in the range: ${this.weights?.mark}${share}` :
			`Matched: ${weights?.mark ?? ""}${share}`;
	}

	describeNoMatch() {
		const hasValues = !this.model.timed || this.index?.valued.length;
		return `Nothing matches.${hasValues ? "" : " These calls have no values; --args records them."}`;
	}

	reset() {
		this.select(NONE, NONE, NONE);
		this.search("");
		this.narrow();
		this.tell("reset");
	}

	/**
	 * A function's name, marked if it matches.
	 * @param {Func} func
	 */
	label(func) {
		return make("span", this.matches?.named[func.id] ? "match" : "", func.name);
	}
}

/**
 * For a tip, or the details.
 * @type {(model: Model, call: number) => string[]}
 */
function describeCall(model, call) {
	const { calls, facts } = model;
	const lane = calls.laneOf(call);
	const interrupted = calls.interrupted(call);
	const link = calls.links.find(({ work }) => work === call);
	const length = [
		facts.sampled ? "sample" : calls.duration[call] || calls.outcome(call) === RETURNED ?
			formatTime(calls.duration[call]) : "",
		calls.outcome(call) === INSTANT ? "tracepoint" : "",
		calls.offCpu[call] ? `${formatTime(calls.offCpu[call])} off the CPU` : "",
		interrupted ? `${formatTime(interrupted)} in interrupts` : "",
		OUTCOMES[calls.outcome(call)],
	];
	return [
		model.funcOf(call).name + calls.values(call),
		length.filter(Boolean).join(" · "),
		`at ${formatInstant(calls.start[call], 1)} · ${lane.name} ${lane.detail} · CPU ${calls.cpu(call)}`,
		...link ? [`handed off by ${model.funcOf(link.cause).name} via ${link.via}, ` +
			`${formatTime(Math.max(0, calls.start[call] - link.time))} earlier`] : [],
	];
}
