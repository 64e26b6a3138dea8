// SPDX-License-Identifier: GPL-2.0
// The two trees that open and close: every call with its values, and the merged stacks.
// @ts-check
/// <reference path="table.js" />

const INDENT = 14;
const DEEPEST_INDENT = 40;

/** A tree with no more rows than this starts open. */
const SMALL_TREE = 300;

/**
 * Items are numbers from 0 up to `size`.
 * @typedef {object} TreeSource
 * @property {number} size
 * @property {Iterable<number>} roots
 * @property {(item: number) => number} childCount
 * @property {(item: number) => Iterable<number>} children
 * @property {(item: number) => number} parent NONE for a root
 * @property {(item: number) => Content[]} label
 * @property {(item: number) => boolean} isPicked
 * @property {(item: number) => void} pick
 */

class TreeView {
	/** @param {HTMLElement} holder @param {TreeSource} source @param {Column[]} columns */
	constructor(holder, source, columns) {
		this.source = source;
		this.open = new Uint8Array(source.size).fill(Number(source.size <= SMALL_TREE));
		this.shown = new Int32Array(source.size);
		/** @type {Column} */
		const name = { title: "Function", style: "name",
			cell: (item) => [this.twisty(item), ...source.label(item)] };
		this.list = new List(holder, [name, ...columns.map((column) => ({ ...column, key: undefined }))], {
			isPicked: source.isPicked,
			pick: source.pick,
			decorate: (item, row) => {
				row.setAttribute("aria-level", String(this.callersOf(item).length + 1));
				if (source.childCount(item))
					row.setAttribute("aria-expanded", String(Boolean(this.open[item])));
			},
		});
		onKeys(this.list.view.scroller, {
			"ArrowLeft": () => this.back(),
			"ArrowRight": () => this.forth(),
			" ": () => this.setOpen(this.current, !this.open[this.current]),
			"*": () => this.openAll(this.current),
		});
	}

	get current() {
		return this.list.items[this.list.cursor];
	}

	/** @param {number} item */
	callersOf(item) {
		const callers = [];
		while ((item = this.source.parent(item)) !== NONE)
			callers.push(item);
		return callers;
	}

	/** @param {number} item */
	twisty(item) {
		const leaf = !this.source.childCount(item);
		const twisty = make("span", "twisty", leaf ? "" : this.open[item] ? "▾" : "▸");
		twisty.style.marginLeft = `${INDENT * Math.min(this.callersOf(item).length, DEEPEST_INDENT)}px`;
		twisty.addEventListener("mousedown", () => this.setOpen(item, !this.open[item]));
		return twisty;
	}

	/**
	 * Depth first, going into the items for which `visit` says so.
	 * @type {(items: Iterable<number>, visit: (item: number) => boolean) => void}
	 */
	walk(items, visit) {
		const levels = [items[Symbol.iterator]()];
		while (levels.length) {
			const next = levels[levels.length - 1].next();
			if (next.done)
				levels.pop();
			else if (visit(next.value) && this.source.childCount(next.value))
				levels.push(this.source.children(next.value)[Symbol.iterator]());
		}
	}

	refresh() {
		let count = 0;
		this.walk(this.source.roots, (item) => Boolean(this.open[this.shown[count++] = item]));
		this.list.setItems(this.shown.subarray(0, count));
	}

	/**
	 * Opening goes on while there is only one way.
	 * @type {(item: number, open: boolean) => void}
	 */
	setOpen(item, open) {
		this.walk([item], (each) => {
			this.open[each] = Number(open);
			return open && this.source.childCount(each) === 1;
		});
		this.refresh();
	}

	/** @param {number} item */
	openAll(item) {
		this.walk([item], (each) => Boolean(this.open[each] = 1));
		this.refresh();
	}

	back() {
		const item = this.current;
		if (this.open[item] && this.source.childCount(item))
			this.setOpen(item, false);
		else if (this.source.parent(item) !== NONE)
			this.list.moveTo(this.list.items.indexOf(this.source.parent(item)));
	}

	forth() {
		if (!this.source.childCount(this.current))
			return;
		if (this.open[this.current])
			this.list.moveTo(this.list.cursor + 1);
		else
			this.setOpen(this.current, true);
	}

	/** @param {number} item */
	reveal(item) {
		const closed = [item, ...this.callersOf(item)].filter((each) => !this.open[each]);
		for (const each of closed)
			this.open[each] = 1;
		if (closed.length || !this.list.items.length)
			this.refresh();
		this.list.moveTo(this.list.items.indexOf(item), 3);
	}
}

/** @type {(model: Model, focus: Focus, call: number) => Content[]} */
function callLabel(model, focus, call) {
	const { calls, tree } = model;
	const ending = OUTCOMES[calls.outcome(call)];
	return [
		chip(tree.color[calls.node[call]]),
		focus.label(model.funcOf(call)),
		make("span", "values", calls.values(call)),
		ending && make("span", "warning", `  ${ending}`),
	];
}

/** @type {(model: Model) => Column[]} */
function callColumns({ calls }) {
	/** @type {(title: string, width: number, text: (call: number) => string) => Column} */
	const column = (title, width, text) =>
		({ title, width, style: "number", cell: (item) => (item < calls.size ? text(item) : "") });
	/** @param {number} ns */
	const time = (ns) => (ns ? formatTime(ns) : "");
	return [
		column("Duration", 92, (call) => time(calls.duration[call])),
		column("Off the CPU", 92, (call) => time(calls.offCpu[call])),
		...calls.lanes.some(({ intruders }) => intruders.length) ?
			[column("Interrupts", 92, (call) => time(calls.interrupted(call)))] : [],
		column("Start", 120, (call) => formatInstant(calls.start[call], 1)),
		column("CPU", 46, (call) => String(calls.cpu(call))),
	];
}

/**
 * Its items are the calls, and after them the lanes.
 * @type {(model: Model, focus: Focus) => TreeView}
 */
function callTree(model, focus) {
	const { calls } = model;
	const { size, lanes } = calls;
	/** @param {number} item */
	const topRow = (item) => lanes[item - size].rows[0];
	/** @type {TreeSource} */
	const source = {
		size: size + lanes.length,
		roots: range(size, lanes.length),
		childCount: (item) => (item < size ? calls.calleeCount[item] : topRow(item).to - topRow(item).from),
		children: (item) =>
			range(item < size ? calls.firstCallee[item] : topRow(item).from, source.childCount(item)),
		parent: (item) =>
			(item >= size ? NONE : calls.parent[item] < 0 ? size + calls.rowOf(item).lane : calls.parent[item]),
		label: (item) => (item < size ? callLabel(model, focus, item) : [
			make("b", "", lanes[item - size].name),
			make("span", "dim", ` ${lanes[item - size].detail}`),
		]),
		isPicked: (item) => (focus.call !== NONE ? item === focus.call :
			item < size && model.funcOf(item).id === focus.func),
		pick: (item) => (item < size ? focus.pickCall(item, view) : view.setOpen(item, !view.open[item])),
	};
	const view = new TreeView(byId("calls"), source, callColumns(model));
	if (lanes.length === 1)
		view.open[size] = 1;
	view.refresh();
	focus.follow((change, from) => {
		if (change === "pick" && focus.call !== NONE && from !== view)
			view.reveal(focus.call);
		view.list.view.redraw();
	});
	return view;
}

/** @type {(tree: Tree, func: number) => number} */
function heaviestNode(tree, func) {
	let best = NONE;
	for (let node = 1; node < tree.size; node++)
		if (tree.func[node] === func && (best === NONE || tree.total[node] > tree.total[best]))
			best = node;
	return best;
}

/** @type {(model: Model, focus: Focus) => TreeView} */
function mergedTree(model, focus) {
	const { tree, funcs, facts } = model;
	/** @param {number} node */
	const children = (node) => (facts.inOrder ? tree.children(node) :
		tree.children(node).slice().sort((a, b) => compare(tree.total[b], tree.total[a])));
	/** @type {Column} */
	const count = { title: facts.sampled ? "Samples" : "Calls", style: "number", width: 80,
		cell: (node) => (tree.calls[node] ? formatCount(tree.calls[node]) : "") };
	/** @type {TreeView} */
	const view = new TreeView(byId("merged"), {
		size: tree.size,
		roots: children(0),
		children,
		childCount: (node) => tree.children(node).length,
		parent: (node) => tree.parent[node] || NONE,
		label: (node) => [chip(tree.color[node]), focus.label(funcs[tree.func[node]])],
		isPicked: (node) => tree.func[node] === focus.func,
		pick: (node) => focus.pick(tree.func[node], view),
	}, [
		...weightColumns(model, "Total", (node) => tree.total[node], (node) => tree.totalBefore[node]),
		...weightColumns(model, "Self", (node) => tree.self[node], (node) => tree.selfBefore[node]),
		...tree.calls.some(Boolean) ? [count] : [],
	]);
	view.setOpen(children(0)[0], true);
	focus.follow((change, from) => {
		if (change === "pick" && focus.func !== NONE && from !== view)
			view.reveal(focus.call === NONE ? heaviestNode(tree, focus.func) : model.calls.node[focus.call]);
		view.list.view.redraw();
	});
	return view;
}
