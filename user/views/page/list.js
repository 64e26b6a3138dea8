// SPDX-License-Identifier: GPL-2.0
// A list of any length with columns and a cursor. Only the rows in sight have elements.
// @ts-check
/// <reference path="surface.js" />

const LIST_ROW = 22; // as .row in page.css

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} style classes of page.css
 * @property {number} [width]
 * @property {number} [room] without a width: what columns of the class "spare" give way to keep for it
 * @property {(item: number) => Content | Content[]} cell
 * @property {(item: number) => bigint | number | string} [key] what it is sorted by
 */

/**
 * @typedef {object} ListOwner
 * @property {(item: number) => boolean} isPicked
 * @property {(item: number) => void} pick
 * @property {(item: number, row: HTMLElement) => void} [decorate]
 * @property {() => string} [empty] what it says in place of no rows
 */

/** @type {(tag: string, column: Column, content: Content | Content[]) => HTMLElement} */
function cellOf(tag, column, content) {
	const cell = make(tag, column.style, ...[content].flat());
	cell.setAttribute("role", "gridcell");
	if (column.width)
		cell.style.width = `${column.width}px`;
	return cell;
}

/** @type {(share: number) => HTMLElement} */
const shareCell = (share) => filled(make("span", "share", formatShare(share)), share);

class List {
	/** @param {HTMLElement} holder @param {Column[]} columns @param {ListOwner} owner */
	constructor(holder, columns, owner) {
		const scroller = make("div", "scroller");
		this.columns = columns;
		this.fitting = columns;
		this.owner = owner;
		this.items = new Int32Array();
		this.cursor = 0;
		this.headings = columns.map((column) => cellOf(column.key ? "button" : "span", column, column.title));
		this.view = new Viewport(scroller, make("div", ""), () => this.draw());
		this.view.resized = () => this.fitColumns();
		const head = make("div", "row head", ...this.headings);
		for (const heading of this.headings)
			heading.setAttribute("role", "columnheader");
		head.setAttribute("role", "row");
		scroller.setAttribute("role", "treegrid");
		scroller.tabIndex = 0;
		holder.append(head, scroller);
		this.listen();
	}

	fitColumns() {
		let left = this.columns.reduce((rest, { width, room = 0 }) => rest - (width ?? room), this.view.width);
		this.fitting = this.columns.filter(({ style, width = 0 }, index) => {
			const hidden = this.headings[index].hidden = left < 0 && style.includes("spare");
			left += hidden ? width : 0;
			return !hidden;
		});
	}

	listen() {
		const { view } = this;
		const page = () => Math.floor(view.height / LIST_ROW);
		view.pane.addEventListener("mousedown", (event) => {
			const index = Math.floor((view.pointOf(event).y + view.top) / LIST_ROW);
			if (index >= this.items.length || event.button)
				return;
			// The row is about to be drawn anew, and the focus would be lost with it.
			event.preventDefault();
			view.scroller.focus({ preventScroll: true });
			this.cursor = index;
			view.revealed = [index * LIST_ROW, (index + 1) * LIST_ROW];
			if (!(event.target instanceof Element && event.target.matches(".twisty")))
				this.owner.pick(this.items[index]);
			view.redraw();
		});
		onKeys(view.scroller, {
			ArrowUp: () => this.moveTo(this.cursor - 1),
			ArrowDown: () => this.moveTo(this.cursor + 1),
			PageUp: () => this.moveTo(this.cursor - page()),
			PageDown: () => this.moveTo(this.cursor + page()),
			Home: () => this.moveTo(0),
			End: () => this.moveTo(Infinity),
			Enter: () => this.items.length && this.owner.pick(this.items[this.cursor]),
		});
	}

	/** @param {Int32Array} items */
	setItems(items) {
		this.view.revealed = undefined;
		this.items = items;
		this.cursor = clamp(this.cursor, 0, items.length - 1);
		this.view.setExtent(items.length * LIST_ROW);
	}

	/**
	 * `context` rows around it are shown too.
	 * @type {(index: number, context?: number) => void}
	 */
	moveTo(index, context = 0) {
		this.cursor = clamp(index, 0, this.items.length - 1);
		this.view.reveal((this.cursor - context) * LIST_ROW, (this.cursor + 1 + context) * LIST_ROW);
	}

	/**
	 * Goes to the first row in sight that is wanted, and says whether there is one.
	 * @param {(item: number) => boolean} wanted
	 */
	stayAt(wanted) {
		const { top, height } = this.view;
		const first = Math.ceil(top / LIST_ROW);
		const found = this.items.subarray(first, Math.floor((top + height) / LIST_ROW)).findIndex(wanted);
		if (found !== NONE)
			this.moveTo(first + found);
		return found !== NONE;
	}

	/**
	 * Brings an item into sight with some rows around it, unless it is in sight.
	 * @param {number} item
	 */
	reveal(item) {
		if (!this.stayAt((other) => other === item) && this.items.includes(item))
			this.moveTo(this.items.indexOf(item), 2);
	}

	/** @param {number} index */
	rowAt(index) {
		const item = this.items[index];
		const row = make("div", index === this.cursor ? "row cursor" : "row",
			...this.fitting.map((column) => cellOf("span", column, column.cell(item))));
		row.setAttribute("role", "row");
		row.setAttribute("aria-selected", String(this.owner.isPicked(item)));
		row.id = `${this.view.scroller.parentElement?.id}-${index}`;
		if (index === this.cursor)
			this.view.scroller.setAttribute("aria-activedescendant", row.id);
		this.owner.decorate?.(item, row);
		return row;
	}

	draw() {
		const { top, height, pane } = this.view;
		const first = Math.floor(top / LIST_ROW);
		const count = Math.min(Math.ceil(height / LIST_ROW) + 1, this.items.length - first);
		const rows = Array.from({ length: count }, (_, i) => this.rowAt(first + i));
		if (rows.length)
			rows[0].style.marginTop = `${first * LIST_ROW - top}px`;
		pane.replaceChildren(...rows.length ? rows : [make("p", "nothing", this.owner.empty?.() ?? "")]);
	}
}
