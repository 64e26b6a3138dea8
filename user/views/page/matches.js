// SPDX-License-Identifier: GPL-2.0
// What a search finds: functions by name, and calls by their values or their thread.
// @ts-check
/// <reference path="../flame/search.js" />
/// <reference path="weights.js" />

const LINES_AT_ONCE = 4096;
const LINE_BREAK = new TextEncoder().encode("\n");

/**
 * The functions' names, and after them the calls that have values, as they are shown.
 * @typedef {{texts: string[], valued: Uint32Array}} SearchIndex
 */

/** @type {(model: Model) => SearchIndex} */
function indexForSearch(model) {
	const { calls, funcs } = model;
	const valued = range(0, calls.size).filter((call) => calls.hasValues(call));
	const texts = funcs.map(({ id, name }) => (id ? name : ""));
	const names = texts.map((name) => new TextEncoder().encode(name));
	// Decoding each line by itself would take several times as long. None has a line break in it.
	for (let first = 0; first < valued.length; first += LINES_AT_ONCE) {
		const pieces = [];
		for (const call of valued.subarray(first, first + LINES_AT_ONCE))
			pieces.push(names[model.funcOf(call).id], calls.valueBytes(call), LINE_BREAK);
		const bytes = new Uint8Array(pieces.reduce((sum, { length }) => sum + length, 0));
		let at = 0;
		for (const piece of pieces) {
			bytes.set(piece, at);
			at += piece.length;
		}
		texts.push(...UTF8.decode(bytes).split("\n").slice(0, -1));
	}
	return { texts, valued };
}

/**
 * A thread must be named in full, or a search for "read" would find all that kthreadd did.
 * @type {(term: string, lane: Lane) => boolean}
 */
function namesThread(term, { name, tid, rank }) {
	return !rank && [name, `${tid}`, `${name} ${tid}`, `comm=${name}`, `tid=${tid}`]
		.some((text) => text === term || text.toLowerCase() === term);
}

class Matches {
	/** @param {Model} model @param {SearchIndex} index @param {string} term */
	constructor(model, { texts, valued }, term) {
		const { calls, funcs, tree, facts } = model;
		const hits = matchNames(term, texts);
		this.model = model;
		/** By function: its name matches. */
		this.named = hits.slice(0, funcs.length);
		/** By call: it matches, though its name may not. */
		this.single = new Uint8Array(calls.size);
		valued.forEach((call, at) => { this.single[call] = Number(hits[funcs.length + at]); });
		for (const { rows } of calls.lanes.filter((lane) => namesThread(term, lane)))
			this.single.fill(1, rows[0].from, rows[rows.length - 1].to);
		const byName = model.nodesOf((func) => this.named[func], facts.sampled);
		/** The calls that match in any way, in order of id. */
		this.calls = model.callsAt(byName, this.single);
		/** By function: its name matches, or some call of it does. */
		this.funcs = this.named.slice();
		/** By node: how many of its calls match, unless its name is the reason. */
		this.counts = new Uint32Array(tree.size);
		for (const call of this.calls) {
			if (!byName[calls.node[call]]) {
				this.counts[calls.node[call]]++;
				this.funcs[tree.func[calls.node[call]]] = true;
			}
		}
		this.namesOnly = !this.counts.some(Boolean);
	}

	/**
	 * The weight that has a match somewhere in its stack. Single calls count if their weights are given.
	 * @type {(selves: BigUint64Array, weights?: CallWeights) => bigint}
	 */
	weight(selves, weights = undefined) {
		const { parent, size } = this.model.calls;
		const nodes = this.model.nodesOf((func) => this.named[func], true);
		const within = this.single.slice();
		for (let call = 0; weights && call < size; call++)
			if (parent[call] !== NONE)
				within[call] |= within[parent[call]];
		const singles = weights?.selves(within);
		return selves.reduce((sum, self, node) => sum + (nodes[node] ? self : singles?.[node] ?? 0n), 0n);
	}
}
