// SPDX-License-Identifier: GPL-2.0
// The page's flame graph.
// @ts-check
/// <reference path="focus.js" />
/// <reference path="surface.js" />

const GRAPH_ROW = 18;
const GRAPH_MARGIN = 10;
const NARROWEST = 0.5;
const NARROW_COLOR = 0xc9c6c0;

/**
 * A node of NONE stands for neighbours too narrow to draw.
 * @typedef {{node: number, depth: number, x: number, width: number}} Box
 */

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
		this.surface.resized = () => this.zoom(this.zoomed);
		this.addButtons();
		this.listen();
		focus.follow((change) => (change === "reset" ? this.zoom(0) : this.surface.redraw()));
	}

	addButtons() {
		const { facts, total } = this.model;
		const wanted = { icicle: facts.inverted, reverse: facts.reverse, before: !total };
		for (const [id, pressed] of Object.entries(wanted)) {
			setPressed(byId(id), pressed);
			byId(id).addEventListener("click", () => {
				setPressed(byId(id), !isPressed(byId(id)));
				this.reshape();
			});
		}
		byId("before").hidden = !facts.differential;
		byId("legend").append(...facts.legend.map(({ color, meaning }) =>
			make("span", "", chip(color), meaning)));
		this.reshape();
	}

	reshape() {
		const { tree, funcs, facts } = this.model;
		const shown = this.tree;
		this.icicle = isPressed(byId("icicle"));
		this.tree = isPressed(byId("reverse")) ?
			this.reversed ??= tree.reversed(funcs, facts.differential) : tree;
		this.focus.showBefore(this.model.facts.differential && isPressed(byId("before")));
		this.widths = this.focus.before ? this.tree.totalBefore : this.tree.total;
		this.zoom(this.tree === shown && this.widths[this.zoomed] ? this.zoomed : 0);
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
		const ordered = this.model.facts.inOrder && tree === this.model.tree;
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

	/** @param {number} target */
	zoom(target) {
		const width = this.surface.width - 2 * GRAPH_MARGIN;
		const path = [target];
		while (path[path.length - 1])
			path.push(this.tree.parent[path[path.length - 1]]);
		this.zoomed = this.cursor = target;
		this.rows = path.reverse().map((node, depth) => [{ node, depth, x: GRAPH_MARGIN, width }]);
		for (let depth = path.length - 1; depth < this.rows.length; depth++)
			for (const box of this.rows[depth])
				if (box.node !== NONE)
					this.addChildren(box, width / Number(this.widths[target]));
		this.surface.setExtent(Math.max(this.rows.length * GRAPH_ROW + GRAPH_MARGIN, this.surface.height));
		// Keep a little of the way here in sight, and leave the rest to what follows.
		const near = this.topOf(Math.max(0, path.length - 3));
		this.surface.scrollTo(this.icicle ? near : near + GRAPH_ROW + GRAPH_MARGIN - this.surface.height);
	}

	/** @param {number} node */
	choose(node) {
		if (node === NONE)
			return;
		this.zoom(node);
		this.focus.pick(this.tree.func[node], this);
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

	cursorBox() {
		let depth = 0;
		for (let node = this.cursor; node; node = this.tree.parent[node])
			depth++;
		return this.rows[depth]?.find(({ node }) => node === this.cursor) ?? this.rows[0][0];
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
		const more = [
			tree.self[node] && tree === model.tree ? `self ${model.amount(tree.self[node])}` : "",
			tree.calls[node] && !model.facts.sampled ? counted(tree.calls[node], "call") : "",
			func.object,
		];
		return [
			func.name,
			`${model.amount(total)}, ${formatShare(ratio(total, model.total))}`,
			model.facts.differential ? `before ${model.amount(before)}${share} · change ` +
				`${model.change(before, total)} (${model.growth(before, total)})` : "",
			more.filter(Boolean).join(" · "),
		];
	}

	/** @type {(row: Box[], y: number) => void} */
	drawRow(row, y) {
		const { surface, tree, focus } = this;
		const { context2d } = surface;
		for (const { node, x, width } of row) {
			const func = node === NONE ? undefined : this.model.funcs[tree.func[node]];
			const match = func && focus.matches?.[func.id];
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
