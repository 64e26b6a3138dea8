// SPDX-License-Identifier: GPL-2.0
// The page's flame graph.
// @ts-check
/// <reference path="focus.js" />
/// <reference path="period.js" />
/// <reference path="surface.js" />

const GRAPH_ROW = 18;
const GRAPH_MARGIN = 10;
const NARROWEST = 0.5;
const NARROW_COLOR = 0xc9c6c0;
/** In pixels: a picked frame that is narrower than the first is zoomed to at least the second. */
const [NOTICEABLE, READABLE] = [6, 60];

/** The ids of the buttons that change the graph's form. */
const FORMS = ["icicle", "reverse", "before"];

/**
 * A node of NONE stands for neighbours too narrow to draw.
 * @typedef {{node: number, depth: number, x: number, width: number}} Box
 */

/** @type {(tree: Tree, func: number, weights?: BigUint64Array) => number} */
function heaviestNode(tree, func, weights = tree.total) {
	let best = NONE;
	for (let node = 1; node < tree.size; node++)
		if (tree.func[node] === func && (best === NONE || weights[node] > weights[best]))
			best = node;
	return best;
}

class Graph {
	/** @param {Model} model @param {Focus} focus */
	constructor(model, focus) {
		this.model = model;
		this.focus = focus;
		this.tree = model.tree;
		/** @type {Tree | undefined} */
		this.reversed = undefined;
		this.widths = model.tree.total;
		this.icicle = false;
		this.zoomed = this.cursor = 0;
		/** @type {Box[][]} By depth, from left to right. */
		this.rows = [];
		this.surface = new Surface(byId("graph"), () => this.draw());
		this.surface.resized = () => this.zoom(this.zoomed, this.cursor);
		this.addButtons();
		this.listen();
		this.surface.measure();
		focus.follow((change, source) => this.update(change, source));
	}

	addButtons() {
		const { facts, total } = this.model;
		const wanted = [facts.inverted, facts.reverse, facts.differential && !total];
		FORMS.forEach((id, at) => {
			setPressed(byId(id), wanted[at]);
			byId(id).addEventListener("click", () => this.setForm(id, !isPressed(byId(id))));
		});
		byId("before").hidden = !facts.differential;
		byId("narrowed").addEventListener("click", () => this.focus.narrow());
		byId("legend").append(...facts.legend.map(({ color, meaning }) =>
			make("span", "", chip(color), `${meaning} `)));
		this.reshape();
	}

	/** @type {(id: string, pressed: boolean) => void} */
	setForm(id, pressed) {
		setPressed(byId(id), pressed);
		this.reshape();
	}

	/** Whether its nodes are those of the merged tree, as they are unless it is reversed. */
	get upright() {
		return this.tree.parent === this.model.tree.parent;
	}

	get narrowed() {
		return this.focus.tree !== this.model.tree;
	}

	reshape() {
		const { focus, model: { tree, funcs, facts }, upright } = this;
		this.icicle = isPressed(byId("icicle"));
		focus.showBefore(isPressed(byId("before")));
		this.tree = focus.tree;
		if (isPressed(byId("reverse"))) {
			const reversed = this.reversed ??= tree.reversed(funcs, facts.differential);
			this.tree = this.narrowed ? reversed.reweighed(reversed.carryOver(focus.tree.self)) : reversed;
		}
		this.widths = focus.before ? this.tree.totalBefore : this.tree.total;
		byId("narrowed").hidden = !this.narrowed;
		byId("narrowed").textContent = focus.period ? `Only ${describePeriod(focus.period)} ×` : "";
		if (upright === this.upright)
			this.zoom(this.zoomed, this.cursor);
		else
			this.zoom(0);
	}

	/** @type {(change: Change, source?: object) => void} */
	update(change, source) {
		if (change === "reset")
			this.zoom(0);
		else if (change === "range")
			this.reshape();
		else if (change === "pick" && this.focus.func !== NONE && source !== this)
			this.revealPicked();
		this.surface.redraw();
	}

	/** The picked function's frame: the very one if it is known, or else the widest in sight, or of all. */
	pickedNode() {
		const { tree, widths, focus: { func, node } } = this;
		if (node !== NONE && this.upright)
			return node;
		const drawn = this.rows.flat().filter((box) => tree.func[box.node] === func && box.width >= NOTICEABLE);
		return drawn.sort((a, b) => b.width - a.width)[0]?.node ?? heaviestNode(tree, func, widths);
	}

	revealPicked() {
		const { focus } = this;
		let node = this.pickedNode();
		if (node === NONE)
			return;
		if (this.narrowed && !this.widths[node] && focus.model.funcs[focus.func].total &&
			(focus.call === NONE || !focus.weights?.covers(focus.call)))
			focus.narrow();
		node = this.nearestDrawn(this.pickedNode());
		const least = Number(this.widths[node]) * (this.surface.width - 2 * GRAPH_MARGIN) / READABLE;
		const seen = (this.boxOf(node)?.width ?? 0) >= NOTICEABLE;
		this.zoom(seen ? this.zoomed : this.pathTo(node).find((outer) => this.widths[outer] <= least) ?? node, node);
	}

	/**
	 * From the root on.
	 * @param {number} node
	 */
	pathTo(node) {
		const path = [node];
		while (node)
			path.push(node = this.tree.parent[node]);
		return path.reverse();
	}

	/**
	 * Itself, or its nearest caller that has a width.
	 * @param {number} node
	 */
	nearestDrawn(node) {
		while (node && !this.widths[node])
			node = this.tree.parent[node];
		return node;
	}

	listen() {
		const { canvas, scroller } = this.surface;
		canvas.addEventListener("mousemove", (event) => {
			const node = this.nodeAt(event);
			canvas.style.cursor = node === NONE ? "" : "pointer";
			showTip(node === NONE ? [] : this.describe(node), event.clientX, event.clientY);
		});
		canvas.addEventListener("click", (event) => this.choose(this.nodeAt(event)));
		onKeys(scroller, {
			ArrowLeft: () => this.step(-1),
			ArrowRight: () => this.step(1),
			ArrowUp: () => this.climb(!this.icicle),
			ArrowDown: () => this.climb(this.icicle),
			Enter: () => this.choose(this.cursor),
			Backspace: () => this.zoom(this.tree.parent[this.zoomed]),
		});
		scroller.addEventListener("focus", () => this.surface.redraw());
		scroller.addEventListener("blur", () => this.surface.redraw());
	}

	/** @param {Box} box */
	add(box) {
		(this.rows[box.depth] ??= []).push(box);
	}

	/** @type {(parent: Box, scale: number) => void} */
	addChildren(parent, scale) {
		const { tree, widths } = this;
		const ordered = this.model.facts.inOrder && this.upright;
		const depth = parent.depth + 1;
		/** @type {Box | undefined} */
		let narrow;
		let filled = parent.x;
		for (const node of tree.children(parent.node)) {
			const width = Number(widths[node]) * scale;
			const lead = ordered ? Math.min(Number(tree.selfBefore[node]), Number(tree.self[parent.node])) : 0;
			const x = filled + lead * scale;
			filled += width;
			if (width >= NARROWEST) {
				narrow = undefined;
				this.add({ node, depth, x, width });
			} else if (narrow && x - narrow.x - narrow.width < NARROWEST) {
				narrow.width = x + width - narrow.x;
			} else if (width) {
				this.add(narrow = { node: NONE, depth, x, width });
			}
		}
	}

	/** @type {(target: number, cursor?: number) => void} */
	zoom(target, cursor = target) {
		const width = this.surface.width - 2 * GRAPH_MARGIN;
		const path = this.pathTo(this.zoomed = this.nearestDrawn(target));
		this.rows = path.map((node, depth) => [{ node, depth, x: GRAPH_MARGIN, width }]);
		for (let depth = path.length - 1; depth < this.rows.length; depth++)
			for (const box of this.rows[depth])
				if (box.node !== NONE)
					this.addChildren(box, width / Number(this.widths[this.zoomed] || 1));
		this.surface.setExtent(Math.max(this.rows.length * GRAPH_ROW + GRAPH_MARGIN, this.surface.height));
		// Keep a little of the way here in sight, and leave the rest to what follows.
		const near = this.topOf(Math.max(0, path.length - 3));
		this.surface.scrollTo(this.icicle ? near : near + GRAPH_ROW + GRAPH_MARGIN - this.surface.height);
		const box = this.boxOf(cursor);
		this.cursor = box && box.depth >= path.length - 1 ? cursor : this.zoomed;
		if (box)
			this.surface.reveal(this.topOf(box.depth) - GRAPH_ROW, this.topOf(box.depth) + 2 * GRAPH_ROW);
	}

	/** @param {number} node */
	choose(node) {
		if (node === NONE)
			return;
		this.zoom(node);
		this.focus.pick(this.tree.func[node], this, this.upright ? node : NONE);
	}

	/**
	 * In the whole extent.
	 * @param {number} depth
	 */
	topOf(depth) {
		return this.icicle ? depth * GRAPH_ROW :
			this.surface.extent - GRAPH_MARGIN - (depth + 1) * GRAPH_ROW;
	}

	/** @param {number} y in the pane */
	depthAt(y) {
		const { top, extent } = this.surface;
		return Math.floor((this.icicle ? top + y : extent - GRAPH_MARGIN - top - y) / GRAPH_ROW);
	}

	/** @param {MouseEvent} event */
	nodeAt(event) {
		const { x, y } = this.surface.pointOf(event);
		return this.rows[this.depthAt(y)]?.find((box) => box.x <= x && x < box.x + box.width)?.node ?? NONE;
	}

	/** @param {number} node */
	boxOf(node) {
		return this.rows[this.pathTo(node).length - 1]?.find((box) => box.node === node);
	}

	cursorBox() {
		return this.boxOf(this.cursor) ?? this.rows[0][0];
	}

	/** @param {Box | undefined} box */
	moveTo(box) {
		if (!box)
			return;
		const { surface } = this;
		const { left, top } = surface.canvas.getBoundingClientRect();
		const y = this.topOf(box.depth);
		this.cursor = box.node;
		surface.reveal(y, y + GRAPH_ROW);
		showTip(this.describe(box.node), left + box.x, top + y - surface.top + 4);
	}

	/** @param {number} direction */
	step(direction) {
		const box = this.cursorBox();
		const row = this.rows[box.depth].filter(({ node }) => node !== NONE);
		this.moveTo(row[row.indexOf(box) + direction]);
	}

	/**
	 * To the widest callee, or to the caller.
	 * @param {boolean} deeper
	 */
	climb(deeper) {
		const { node, depth } = this.cursorBox();
		const { parent } = this.tree;
		const choices = deeper ? this.rows[depth + 1]?.filter((box) => parent[box.node] === node) :
			this.rows[depth - 1]?.filter((box) => box.node === parent[node]);
		this.moveTo(choices?.sort((a, b) => b.width - a.width)[0]);
	}

	/** @param {number} node */
	describe(node) {
		const { model, tree } = this;
		const func = model.funcs[tree.func[node]];
		const [total, before] = [tree.total[node], tree.totalBefore[node]];
		const share = this.focus.before ? `, ${formatShare(ratio(before, tree.totalBefore[0]))}` : "";
		const about = this.narrowed ? this.focus.weights?.mark : "";
		const matching = this.upright && this.focus.matches?.counts[node];
		const more = [
			tree.self[node] && this.upright ? `self ${model.amount(tree.self[node])}` : "",
			tree.calls[node] && !model.facts.sampled ? counted(tree.calls[node], "call") : "",
			matching ? `${formatCount(matching)} matched${this.narrowed ? " in the whole run" : ""}` : "",
			func.object,
		];
		return [
			func.name,
			`${about}${model.amount(total)}, ${formatShare(ratio(total, tree.total[0]))}${this.narrowed ? " of the range" : ""}`,
			model.facts.differential && !this.narrowed ? `before ${model.amount(before)}${share} · change ` +
				`${model.change(before, total)} (${model.growth(before, total)})` : "",
			more.filter(Boolean).join(" · "),
		];
	}

	/** @param {number} node */
	isMatch(node) {
		const { matches, before } = this.focus;
		const func = this.tree.func[node];
		return matches?.named[func] || (!before && (this.upright ? matches?.counts[node] : matches?.funcs[func]));
	}

	/** @type {(row: Box[], y: number) => void} */
	drawRow(row, y) {
		const { surface, tree, focus } = this;
		const { context2d } = surface;
		for (const { node, x, width } of row) {
			const func = node === NONE ? undefined : this.model.funcs[tree.func[node]];
			const match = func && this.isMatch(node);
			const faded = focus.matches ? !match : Boolean(func) && node < this.zoomed;
			context2d.globalAlpha = faded ? FADED : 1;
			context2d.fillStyle = surface.css(match ? MATCH_COLOR : func ? tree.color[node] : NARROW_COLOR);
			context2d.fillRect(x, y, width > 3 ? width - 1 : width, GRAPH_ROW - 1);
			context2d.globalAlpha = 1;
			surface.label(func?.name ?? "", x, y + GRAPH_ROW / 2, width, faded);
		}
		for (const { node, x, width } of row)
			if (node !== NONE && tree.func[node] === focus.func)
				surface.outline(x, y, width, GRAPH_ROW, surface.ink);
	}

	draw() {
		const { surface } = this;
		const ends = [this.depthAt(0), this.depthAt(surface.height)];
		const last = Math.min(Math.max(...ends), this.rows.length - 1);
		for (let depth = Math.max(0, Math.min(...ends)); depth <= last; depth++)
			this.drawRow(this.rows[depth], this.topOf(depth) - surface.top);
		if (surface.scroller.matches(":focus-visible")) {
			const { x, depth, width } = this.cursorBox();
			surface.outline(x, this.topOf(depth) - surface.top, width, GRAPH_ROW, surface.themed("shrunk"));
		}
	}
}
