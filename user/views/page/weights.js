// SPDX-License-Identifier: GPL-2.0
// Weighs single calls as merged_tree_sink.c does, to merge those of a range of time or of a search.
// @ts-check
/// <reference path="data.js" />

/** @typedef {{from: number, to: number}} Period */

/** @type {Period} */
const ALWAYS = { from: 0, to: Infinity };

/**
 * The innermost of a lane's calls that lasts through another call, or NONE.
 * @type {(calls: Calls, lane: Lane, inner: number) => number}
 */
function enclosingCall({ start, duration, firstCallee, calleeCount }, lane, inner) {
	let { from, to } = lane.rows[0];
	let found = NONE;
	for (;;) {
		const call = bisect(from, to, (other) => start[other] > start[inner]) - 1;
		if (call < from)
			return found;
		if (start[call] + duration[call] >= start[inner] + duration[inner])
			found = call;
		[from, to] = [firstCallee[call], firstCallee[call] + calleeCount[call]];
	}
}

/**
 * By call: the call whose time it takes, or NONE. That is its nearest caller that has a duration, or
 * else, if it is nearer still, the call that it interrupted.
 * @param {Calls} calls
 */
function findHosts(calls) {
	const { duration, parent } = calls;
	const hosts = new Int32Array(calls.size);
	for (const { from, to, lane } of calls.rows) {
		const own = calls.lanes[lane];
		const others = own.rank ? own.thread.filter((other) => other !== own) : [];
		for (let call = from; call < to; call++) {
			let host = parent[call] === NONE || duration[parent[call]] ? parent[call] : hosts[parent[call]];
			for (const other of others) {
				const outer = enclosingCall(calls, other, call);
				if (outer !== NONE && (duration[outer] > duration[call] || other.rank < own.rank) &&
					(host === NONE || duration[outer] < duration[host]))
					host = outer;
			}
			hosts[call] = host;
		}
	}
	return hosts;
}

/** What each call or sample adds to the self weight of its node, within a period. */
class CallWeights {
	/** @param {Model} model @param {Period} period */
	constructor(model, period) {
		this.model = model;
		this.period = period;
		this.weights = this.weigh();
		/** What to put before a figure that comes from them. */
		this.mark = this.areEstimates() ? "≈ " : "";
	}

	areEstimates() {
		const { facts, tree } = this.model;
		if (facts.sampled)
			return tree.self.some((self, node) => Number(self) !== tree.calls[node] * 10 ** facts.decimals);
		return facts.cut || (this.period !== ALWAYS && ["oncpu", "offcpu"].includes(facts.weight));
	}

	/** @param {number} call */
	covers(call) {
		const { start, duration } = this.model.calls;
		const { from, to } = this.period;
		return start[call] <= to && (start[call] >= from || start[call] + duration[call] > from);
	}

	/**
	 * Of a quantity that includes callees and interrupts, each call's own part.
	 * @param {Float64Array} quantity
	 */
	own(quantity) {
		const hosts = this.model.calls.hosts ??= findHosts(this.model.calls);
		const own = quantity.slice();
		for (let call = 0; call < hosts.length; call++)
			if (hosts[call] !== NONE)
				own[hosts[call]] -= quantity[call];
		return own;
	}

	weigh() {
		const { tree, facts, calls: { start, duration, offCpu, node } } = this.model;
		const { from, to } = this.period;
		const scale = 10 ** facts.decimals;
		// The page does not have each sample's weight, and takes the mean of its stack's.
		if (facts.sampled || facts.weight === "calls")
			return start.map((_, call) =>
				(this.covers(call) ? Number(tree.self[node[call]]) / tree.calls[node[call]] : 0));
		const times = this.own(start.map((time, call) =>
			scale * Math.max(0, Math.min(time + duration[call], to) - Math.max(time, from))));
		if (facts.weight === "wall")
			return times;
		// Nor does it know when a call left the CPU, so one that the period cuts is shared out evenly.
		const [whole, off] = [this.own(duration), this.own(offCpu)];
		return times.map((time, call) => {
			const share = whole[call] > 0 ? clamp(off[call] / whole[call], 0, 1) : 0;
			return time * (facts.weight === "offcpu" ? share : 1 - share);
		});
	}

	/**
	 * By node, of all calls or of those that are marked.
	 * @param {Uint8Array} [marks]
	 */
	selves(marks) {
		const { tree, calls: { node, size } } = this.model;
		const sums = new Float64Array(tree.size);
		for (let call = 0; call < size; call++)
			if (!marks || marks[call])
				sums[node[call]] += Math.max(0, this.weights[call]);
		// A call that --since or --until cut is listed whole, but weighs no more for that.
		return tree.self.map((most, at) => (sums[at] < most ? BigInt(Math.round(sums[at])) : most));
	}

	/** The merged tree of the period alone. */
	tree() {
		const { tree, facts, calls: { node, size } } = this.model;
		const counts = new Float64Array(tree.size);
		for (let call = 0; call < size; call++)
			counts[node[call]] += Number(this.covers(call));
		const narrowed = tree.reweighed(this.selves(), counts);
		if (facts.inOrder) {
			const earlier = new CallWeights(this.model, { from: 0, to: this.period.from - 1 }).selves();
			narrowed.selfBefore = tree.selfBefore.map((lead, at) =>
				(lead > earlier[tree.parent[at]] ? lead - earlier[tree.parent[at]] : 0n));
		}
		return narrowed;
	}
}
