// SPDX-License-Identifier: GPL-2.0
// A tree that opens and closes, and the merged stacks as one.
// @ts-check
/// <reference path="graph.js" />
/// <reference path="table.js" />

const INDENT = 14;
/** In percent of the column. A deep tree indents by less, so that its names stay in sight. */
const WIDEST_INDENT = 45;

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
		this.deepest = 1;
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
		const depth = this.callersOf(item).length;
		twisty.style.marginLeft = `min(${INDENT * depth}px, ${WIDEST_INDENT * depth / this.deepest}%)`;
		twisty.addEventListener("mousedown", () => this.setOpen(item, !this.open[item]));
		return twisty;
	}

	/**
	 * Depth first, going into the items for which `visit` says so.
	 * @type {(items: Iterable<number>, visit: (item: number, depth: number) => boolean) => void}
	 */
	walk(items, visit) {
		const levels = [items[Symbol.iterator]()];
		while (levels.length) {
			const next = levels[levels.length - 1].next();
			if (next.done)
				levels.pop();
			else if (visit(next.value, levels.length - 1) && this.source.childCount(next.value))
				levels.push(this.source.children(next.value)[Symbol.iterator]());
		}
	}

	refresh() {
		let count = 0;
		this.deepest = 1;
		this.walk(this.source.roots, (item, depth) => {
			this.deepest = Math.max(this.deepest, depth);
			return Boolean(this.open[this.shown[count++] = item]);
		});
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
		this.list.reveal(item);
	}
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
		pick: (node) => focus.pick(tree.func[node], view, node),
	}, [
		...weightColumns(model, "Total", (node) => tree.total[node], (node) => tree.totalBefore[node]),
		...weightColumns(model, "Self", (node) => tree.self[node], (node) => tree.selfBefore[node]),
		...tree.calls.some(Boolean) ? [count] : [],
	]);
	view.setOpen(children(0)[0], true);
	focus.follow((change, from) => {
		if (change === "pick" && focus.func !== NONE && from !== view) {
			if (focus.node !== NONE)
				view.reveal(focus.node);
			else if (!view.list.stayAt(view.source.isPicked))
				view.reveal(heaviestNode(tree, focus.func));
		}
		view.list.view.redraw();
	});
	return view;
}
