// SPDX-License-Identifier: GPL-2.0
// Unpacks what page.c and call_log.c wrote. Nodes and calls are indexes into columns of numbers.
// @ts-check
/// <reference path="basics.js" />

/**
 * @typedef {object} Facts
 * @property {string} title
 * @property {string} subtitle
 * @property {string} unit
 * @property {"count" | "time" | "size"} quantity
 * @property {"wall" | "calls" | "oncpu" | "offcpu"} weight
 * @property {string} filters who was traced, in words
 * @property {number} decimals
 * @property {number} nodes
 * @property {number} dropped calls that are in the sums only
 * @property {boolean} cut some calls count in the sums only in part
 * @property {boolean} sampled
 * @property {boolean} differential
 * @property {[number, number]} sampleWeights the mean of a sample, before and after; 0 if exact
 * @property {boolean} inOrder
 * @property {boolean} inverted
 * @property {boolean} reverse
 * @property {boolean} negate
 * @property {{text: string, warning: boolean}[]} notes
 * @property {{color: number, meaning: string}[]} legend
 * @property {string} site of the kernel's source
 * @property {[string, string, string, boolean, ...string[]][]} functions
 * @property {number} links
 * @property {string[]} vias
 * @property {LaneFacts[]} lanes
 */

/** @typedef {{comm: string, context: string, tid: number, key: number, input: number, rows: number[][]}} LaneFacts */

/**
 * @typedef {object} Func
 * @property {number} id
 * @property {string} name
 * @property {string} object
 * @property {string} source its page on the site; empty unless it is the kernel's
 * @property {boolean} group a command or an interrupt
 * @property {number} color
 * @property {bigint} self
 * @property {bigint} total
 * @property {bigint} selfBefore
 * @property {bigint} totalBefore
 * @property {number} calls
 */

/**
 * A row's calls have consecutive ids, in order of time.
 * @typedef {{from: number, to: number, lane: number, level: number}} Row
 */

/**
 * A thread's calls in one context.
 * @typedef {object} Lane
 * @property {string} name
 * @property {string} detail
 * @property {number} tid
 * @property {number} rank its context's place in CONTEXTS
 * @property {Row[]} rows
 * @property {Lane[]} thread all the lanes of its thread
 * @property {Row[]} intruders the top rows of those that can interrupt it
 */

/** @typedef {{cause: number, work: number, time: number, via: string}} Link A hand-off, and the two calls that it joins. */

/** As enum outcome in call.h. Samples have the first. */
const OUTCOMES = ["", "", "return lost", "entry only", "left by a jump or an exception",
	"left by exec", "unhooked before it returned", "", "never returned: the task exited",
	"never returned: the task oopsed", "never returned: the kernel panicked",
	"never returned: still running at the end", "never returned, or its return was lost"];
const RETURNED = 1;
const INSTANT = 7;

/** Each can interrupt those before it. */
const CONTEXTS = ["task", "softirq", "hardirq", "nmi"];

const UTF8 = new TextDecoder();

class Unpacker {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
		this.at = 0;
	}

	number() {
		let value = 0;
		for (let scale = 1; ; scale *= 128) {
			const byte = this.bytes[this.at++];
			value += (byte & 127) * scale;
			if (!(byte & 128))
				return value;
		}
	}

	exact() {
		const start = this.at;
		const rough = this.number();
		if (rough <= Number.MAX_SAFE_INTEGER)
			return BigInt(rough);
		return this.bytes.subarray(start, this.at)
			.reduceRight((value, byte) => value << 7n | BigInt(byte & 127), 0n);
	}
}

/** The merged call tree. The root is 0, and parents come before their children. */
class Tree {
	/** @param {number} size */
	constructor(size) {
		this.size = size;
		this.parent = new Uint32Array(size);
		this.func = new Uint32Array(size);
		this.color = new Uint32Array(size);
		this.calls = new Float64Array(size);
		this.self = new BigUint64Array(size);
		this.selfBefore = new BigUint64Array(size);
		this.total = this.totalBefore = this.self;
		this.firstChild = new Uint32Array(size + 1);
		this.childList = new Uint32Array(size);
		/** In a reversed tree, by node of the original: where its stack ends. */
		this.ends = new Uint32Array();
	}

	/** @param {BigUint64Array} selves */
	sum(selves) {
		const totals = selves.slice();
		for (let node = this.size - 1; node; node--)
			totals[this.parent[node]] += totals[node];
		return totals;
	}

	/**
	 * Sums the totals and links the children.
	 * @param {boolean} differential
	 */
	finish(differential) {
		const { parent, firstChild, size } = this;
		this.total = this.sum(this.self);
		this.totalBefore = differential ? this.sum(this.selfBefore) : new BigUint64Array(size);
		for (let node = 1; node < size; node++)
			firstChild[parent[node]]++;
		for (let node = 1; node <= size; node++)
			firstChild[node] += firstChild[node - 1];
		for (let node = size - 1; node; node--)
			this.childList[--firstChild[parent[node]]] = node;
		return this;
	}

	/**
	 * The same nodes with other weights.
	 * @type {(self: BigUint64Array, calls?: Float64Array) => Tree}
	 */
	reweighed(self, calls = this.calls) {
		return Object.assign(new Tree(0), this, { self, calls, total: this.sum(self) });
	}

	/**
	 * Takes the self weights of the original to this tree, which is reversed.
	 * @param {BigUint64Array} selves
	 */
	carryOver(selves) {
		const carried = new BigUint64Array(this.size);
		this.ends.forEach((node, leaf) => { carried[node] += selves[leaf]; });
		return carried;
	}

	/** @param {number} node */
	children(node) {
		return this.childList.subarray(this.firstChild[node], this.firstChild[node + 1]);
	}

	/** @param {Func[]} funcs */
	sortByName(funcs) {
		const rank = new Uint32Array(funcs.length);
		[...funcs].sort((a, b) => compare(a.name, b.name)).forEach(({ id }, i) => { rank[id] = i; });
		for (let node = 0; node < this.size; node++)
			if (this.firstChild[node + 1] - this.firstChild[node] > 1)
				this.children(node).sort((a, b) => rank[this.func[a]] - rank[this.func[b]]);
		return this;
	}

	/**
	 * Each stack turned round.
	 * @type {(funcs: Func[], differential: boolean) => Tree}
	 */
	reversed(funcs, differential) {
		/** @type {Map<number, number>} */
		const known = new Map();
		const [parents, models, ends] = [[0], [0], [0]];
		for (let leaf = 1; leaf < this.size; leaf++) {
			let node = 0;
			const weighs = this.self[leaf] || (differential && this.selfBefore[leaf]);
			for (let model = weighs ? leaf : 0; model; model = this.parent[model]) {
				const key = node * funcs.length + this.func[model];
				if (!known.has(key)) {
					known.set(key, models.push(model) - 1);
					parents.push(node);
				}
				node = known.get(key) ?? 0;
			}
			ends.push(node);
		}
		const tree = new Tree(models.length);
		tree.parent.set(parents);
		tree.func.set(models.map((model) => this.func[model]));
		tree.color.set(models.map((model) => this.color[model]));
		tree.ends = Uint32Array.from(ends);
		tree.self = tree.carryOver(this.self);
		if (differential)
			tree.selfBefore = tree.carryOver(this.selfBefore);
		return tree.finish(differential).sortByName(funcs);
	}
}

/** Every call, or sample. Times are nanoseconds from the start of its file. */
class Calls {
	/** @type {(facts: Facts, bulk: Unpacker) => void} */
	unpack(facts, bulk) {
		const several = facts.lanes.some(({ input }) => input !== facts.lanes[0].input);
		let call = 0;
		for (const { comm, context, tid, input, rows } of facts.lanes) {
			const lane = this.lanes.length;
			this.lanes.push({
				name: context === "task" ? comm || "[unknown]" : `[${context}] ${comm}`,
				detail: `${tid}${several ? `, file ${input + 1}` : ""}`,
				rows: rows.map(([count, start], level) => {
					const row = { from: call, to: call += count, lane, level };
					this.unpackRow(row, start, bulk);
					return row;
				}),
				tid,
				rank: CONTEXTS.indexOf(context),
				thread: [],
				intruders: [],
			});
		}
		this.linkInterrupts(facts.lanes);
		const place = () => this.lanes[bulk.number()].rows[bulk.number()].from + bulk.number();
		this.links = Array.from({ length: facts.links }, () =>
			({ cause: place(), work: place(), time: bulk.number(), via: facts.vias[bulk.number()] }));
	}

	/** @param {LaneFacts[]} lanes */
	linkInterrupts(lanes) {
		/** @type {Map<string, Lane[]>} */
		const threads = new Map();
		this.lanes.forEach((lane, at) => {
			const key = `${lanes[at].input} ${lanes[at].key}`;
			threads.set(key, lane.thread = threads.get(key) ?? []);
			lane.thread.push(lane);
		});
		for (const lane of this.lanes)
			lane.intruders = lane.thread.filter(({ rank }) => rank > lane.rank).map(({ rows }) => rows[0]);
	}

	/**
	 * The outermost calls of the interrupts that struck during a call, in order of time.
	 * @type {(call: number, lane?: Lane) => number[]}
	 */
	interrupts(call, lane = this.laneOf(call)) {
		const { start, duration } = this;
		const end = start[call] + duration[call];
		const found = [];
		for (const { from, to } of lane.intruders)
			for (let other = bisect(from, to, (id) => start[id] >= start[call]);
				other < to && start[other] < end; other++)
				found.push(other);
		let covered = 0;
		// A hardirq may strike a softirq.
		return found.sort((a, b) => start[a] - start[b] || duration[b] - duration[a]).filter((other) => {
			const outermost = start[other] >= covered;
			covered = Math.max(covered, start[other] + duration[other]);
			return outermost;
		});
	}

	/**
	 * How much of a call's duration they took.
	 * @type {(call: number, lane?: Lane) => number}
	 */
	interrupted(call, lane = undefined) {
		return this.interrupts(call, lane).reduce((sum, other) => sum + this.duration[other], 0);
	}

	/** @type {(row: Row, time: number, bulk: Unpacker) => void} */
	unpackRow(row, time, bulk) {
		let callee = row.to;
		for (let call = row.from; call < row.to; call++) {
			this.start[call] = time += bulk.number();
			this.duration[call] = bulk.number();
			this.offCpu[call] = bulk.number();
			this.node[call] = bulk.number();
			this.calleeCount[call] = bulk.number();
			this.state[call] = bulk.number();
			this.valuesAt[call] = bulk.at;
			const length = bulk.number();
			bulk.at += length;
			this.firstCallee[call] = callee;
			this.parent.fill(call, callee, callee += this.calleeCount[call]);
			this.end = Math.max(this.end, time + this.duration[call]);
		}
		this.rows.push(row);
	}

	/** @param {Facts} facts @param {Unpacker} bulk */
	constructor(facts, bulk) {
		const size = facts.lanes.flatMap(({ rows }) => rows).reduce((sum, [n]) => sum + n, 0);
		this.size = size;
		this.bulk = bulk;
		this.start = new Float64Array(size);
		this.duration = new Float64Array(size);
		this.offCpu = new Float64Array(size);
		this.node = new Uint32Array(size);
		this.state = new Uint32Array(size);
		this.parent = new Int32Array(size).fill(-1);
		this.firstCallee = new Uint32Array(size);
		this.calleeCount = new Uint32Array(size);
		this.valuesAt = new Uint32Array(size);
		/** @type {Int32Array | undefined} From findHosts(), once they are needed. */
		this.hosts = undefined;
		this.end = 0;
		/** @type {Lane[]} */
		this.lanes = [];
		/** @type {Row[]} */
		this.rows = [];
		/** @type {Link[]} */
		this.links = [];
		this.unpack(facts, bulk);
	}

	/** @param {number} call */
	rowOf(call) {
		return this.rows[bisect(0, this.rows.length, (row) => call < this.rows[row].to)];
	}

	/** @param {number} call */
	laneOf(call) {
		return this.lanes[this.rowOf(call).lane];
	}

	/** @param {number} call */
	outcome(call) {
		return this.state[call] % OUTCOMES.length;
	}

	/** @param {number} call */
	cpu(call) {
		return Math.floor(this.state[call] / OUTCOMES.length);
	}

	/** @param {number} call */
	hasValues(call) {
		return this.bulk.bytes[this.valuesAt[call]] !== 0;
	}

	/** @param {number} call */
	valueBytes(call) {
		const { bulk } = this;
		bulk.at = this.valuesAt[call];
		const length = bulk.number();
		return bulk.bytes.subarray(bulk.at, bulk.at + length);
	}

	/**
	 * As in `(fd=3) = 0`, or "".
	 * @param {number} call
	 */
	values(call) {
		return UTF8.decode(this.valueBytes(call));
	}
}

/**
 * By function: the time that interrupts took from its calls, which is in their durations but not in
 * its total. Under recursion it counts once.
 * @type {(calls: Calls, tree: Tree, funcs: Func[]) => Float64Array}
 */
function interruptedTimes(calls, tree, funcs) {
	const times = new Float64Array(funcs.length);
	for (const lane of calls.lanes) {
		for (const { from, to } of lane.intruders.length ? lane.rows : []) {
			for (let call = from; call < to; call++) {
				const func = tree.func[calls.node[call]];
				const time = calls.interrupted(call, lane);
				let outer = time ? calls.parent[call] : -1;
				while (outer >= 0 && tree.func[calls.node[outer]] !== func)
					outer = calls.parent[outer];
				times[func] += outer < 0 ? time : 0;
			}
		}
	}
	return times;
}

class Model {
	/** @param {Facts} facts @param {Unpacker} bulk */
	constructor(facts, bulk) {
		const tree = new Tree(facts.nodes);
		this.facts = facts;
		/** @type {Func[]} The root is the first. */
		this.funcs = facts.functions.map(([name, object, source, group, ...sums], id) => {
			const [self, total, selfBefore, totalBefore, calls, change] = sums.map(BigInt);
			return { id, name, object, source, group, color: facts.differential ? Number(change) : 0,
				self, total, selfBefore, totalBefore, calls: Number(calls) };
		});
		for (let node = 0; node < tree.size; node++) {
			tree.parent[node] = bulk.number();
			tree.func[node] = bulk.number();
			tree.color[node] = bulk.number();
			tree.calls[node] = bulk.number();
			tree.self[node] = bulk.exact();
			tree.selfBefore[node] = bulk.exact();
			const func = this.funcs[tree.func[node]];
			// Where it is both hooked and merely on stacks, the first is its colour.
			if (!facts.differential && (!func.color || tree.calls[node]))
				func.color = tree.color[node];
		}
		this.tree = tree.finish(facts.differential);
		if (!facts.inOrder)
			tree.sortByName(this.funcs);
		this.total = tree.total[0];
		this.calls = new Calls(facts, bulk);
		this.timed = this.calls.size > 0 && !facts.sampled;
		this.interrupted = this.timed ? interruptedTimes(this.calls, tree, this.funcs) : new Float64Array();
	}

	/** @param {number} call */
	funcOf(call) {
		return this.funcs[this.tree.func[this.calls.node[call]]];
	}

	/**
	 * The calls, in order of id, whose node is marked, or that are marked themselves.
	 * @type {(nodes: Uint8Array, calls?: Uint8Array) => Uint32Array}
	 */
	callsAt(nodes, calls = undefined) {
		const { node, size } = this.calls;
		const found = new Uint32Array(size);
		let count = 0;
		for (let call = 0; call < size; call++)
			if (nodes[node[call]] || calls?.[call])
				found[count++] = call;
		return found.subarray(0, count);
	}

	/**
	 * Marks the nodes of these functions, and if asked all that stand on them.
	 * @type {(wanted: (func: number) => boolean, beyond: boolean) => Uint8Array}
	 */
	nodesOf(wanted, beyond) {
		const { func, parent, size } = this.tree;
		const nodes = new Uint8Array(size);
		for (let node = 1; node < size; node++)
			nodes[node] = Number(wanted(func[node]) || (beyond && nodes[parent[node]]));
		return nodes;
	}

	/**
	 * For a column: a count is exact, and has no unit.
	 * @param {bigint} weight
	 */
	brief(weight) {
		const { quantity, decimals } = this.facts;
		const one = 10n ** BigInt(decimals);
		if (weight && quantity !== "count")
			return (quantity === "time" ? formatTime : formatSize)(Number(weight / one));
		const fraction = String(one + weight % one).slice(1).replace(/0+$/, "");
		return formatCount(weight / one) + (fraction && `.${fraction}`);
	}

	/** @param {bigint} weight */
	amount(weight) {
		return this.brief(weight) + (this.facts.quantity === "count" ? ` ${this.facts.unit}` : "");
	}

	/** @type {(before: bigint, after: bigint) => string} */
	change(before, after) {
		return after < before ? `-${this.brief(before - after)}` : `+${this.brief(after - before)}`;
	}

	/**
	 * Noise is as profile_within_noise() has it.
	 * @type {(before: bigint, after: bigint) => string}
	 */
	growth(before, after) {
		const [first, second] = this.facts.sampleWeights;
		const variance = Number(before) * first + Number(after) * second;
		const noise = before !== after && Number(after - before) ** 2 <= 4 * variance;
		return (noise ? "~" : "") + formatGrowth(before, after);
	}
}

async function loadModel() {
	const text = atob(byId("bulk").textContent ?? "");
	const packed = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++)
		packed[i] = text.charCodeAt(i);
	// TypeScript's library does not have this one yet.
	const inflate = new (Reflect.get(window, "DecompressionStream"))("deflate");
	const bytes = await new Response(new Blob([packed]).stream().pipeThrough(inflate)).arrayBuffer();
	byId("bulk").remove();
	return new Model(JSON.parse(byId("facts").textContent ?? ""), new Unpacker(new Uint8Array(bytes)));
}
