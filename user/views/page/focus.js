// SPDX-License-Identifier: GPL-2.0
// Holds the page's selection and search, which all its panels follow.
// @ts-check
/// <reference path="../flame/search.js" />
/// <reference path="data.js" />

const NONE = -1;

/** @typedef {"pick" | "search" | "reset"} Change */

class Focus {
	/** @param {Model} model */
	constructor(model) {
		this.model = model;
		this.func = NONE;
		this.call = NONE;
		/** In a differential: widths and shares are those of the first profile. */
		this.before = false;
		/** @type {boolean[] | undefined} By function, while there is a search. */
		this.matches = undefined;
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

	/**
	 * The view that is the `source` has it in sight already.
	 * @type {(func: number, source?: object) => void}
	 */
	pick(func, source = undefined) {
		[this.func, this.call] = [func || NONE, NONE];
		this.tell("pick", source);
	}

	/** @type {(call: number, source?: object) => void} */
	pickCall(call, source = undefined) {
		[this.func, this.call] = [this.model.funcOf(call).id, call];
		this.tell("pick", source);
	}

	/** @param {string} term */
	search(term) {
		this.matches = term ? matchNames(term, this.model.funcs.map(({ id, name }) => (id ? name : ""))) : undefined;
		this.tell("search");
	}

	/** @param {boolean} before */
	showBefore(before) {
		if (before === this.before)
			return;
		this.before = before;
		this.tell("search");
	}

	/** Of the weight, how much has a match somewhere in its stack. */
	matchedShare() {
		const { tree } = this.model;
		const [selves, [total]] = this.before ? [tree.selfBefore, tree.totalBefore] : [tree.self, tree.total];
		const nodes = this.model.nodesOf((func) => Boolean(this.matches?.[func]), true);
		return ratio(selves.reduce((sum, self, node) => (nodes[node] ? sum + self : sum), 0n), total);
	}

	reset() {
		[this.func, this.call, this.matches] = [NONE, NONE, undefined];
		this.tell("reset");
	}

	/**
	 * A function's name, marked if it matches.
	 * @param {Func} func
	 */
	label(func) {
		return make("span", this.matches?.[func.id] ? "match" : "", func.name);
	}
}

/**
 * For a tip, or the details.
 * @type {(model: Model, call: number) => string[]}
 */
function describeCall(model, call) {
	const { calls, facts } = model;
	const lane = calls.lanes[calls.rowOf(call).lane];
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
