// SPDX-License-Identifier: GPL-2.0
// Each task's calls, or samples, along the time. Drawing costs by the pixel, not by the call.
// @ts-check
/// <reference path="focus.js" />
/// <reference path="surface.js" />

const TIME_ROW = 16;
const LANE_GAP = 7;
const AXIS = 20;
const GUTTER = 160;
const TICK_SPACING = 110;
const SHORTEST_SPAN = 20;
const DRAG_SLACK = 3;

class Timeline {
	/** @param {Model} model @param {Focus} focus */
	constructor(model, focus) {
		const { calls } = model;
		this.model = model;
		this.calls = calls;
		this.focus = focus;
		this.whole = Math.max(calls.end, SHORTEST_SPAN);
		this.earliest = calls.rows.reduce((time, row) => Math.min(time, calls.start[row.from]), calls.end);
		this.from = 0;
		this.span = this.whole;
		/** @type {Uint32Array | undefined} The calls that match, or else are of the picked function. */
		this.marked = undefined;
		this.markedFunc = NONE;
		this.surface = new Surface(byId("timeline"), () => this.draw());
		let bottom = AXIS + LANE_GAP;
		this.tops = calls.rows.map(({ lane, level }) =>
			(bottom += TIME_ROW + (lane && !level ? LANE_GAP : 0)) - TIME_ROW);
		this.surface.setExtent(bottom + LANE_GAP);
		this.showAll();
		this.listen();
		this.listenToKeys();
		focus.follow((change, source) => this.update(change, source));
	}

	get width() {
		return Math.max(1, this.surface.width - GUTTER - LANE_GAP);
	}

	/** @type {(from: number, span: number) => void} */
	show(from, span) {
		this.span = clamp(span, SHORTEST_SPAN, this.whole);
		this.from = clamp(from, 0, this.whole - this.span);
		byId("range").textContent =
			`${formatTime(this.span)} from ${formatInstant(this.from, Math.max(1, this.span / 1000))}`;
		this.surface.redraw();
	}

	showAll() {
		const span = Math.max(this.whole - this.earliest, SHORTEST_SPAN);
		this.show(this.whole - span, span);
	}

	/**
	 * `pivot` is the place that stays, as a share of the width.
	 * @type {(factor: number, pivot?: number) => void}
	 */
	zoom(factor, pivot = 0.5) {
		const span = clamp(this.span * factor, SHORTEST_SPAN, this.whole);
		this.show(this.from + (this.span - span) * pivot, span);
	}

	/** @param {number} call */
	reveal(call) {
		const { start, duration, rows } = this.calls;
		const span = duration[call] ? duration[call] * 1.6 : this.span;
		const top = this.tops[rows.indexOf(this.calls.rowOf(call))];
		this.show(start[call] + (duration[call] - span) / 2, span);
		this.surface.scrollTo(top - AXIS - (this.surface.height - AXIS) / 3);
	}

	/** @type {(change: Change, source?: object) => void} */
	update(change, source) {
		const { model, focus } = this;
		const { matches, func } = focus;
		if (change !== "pick" || (!matches && func !== this.markedFunc)) {
			/** @type {(id: number) => boolean} */
			const wanted = matches ? (id) => matches[id] : (id) => id === func;
			this.marked = matches || func !== NONE ?
				model.callsAt(model.nodesOf(wanted, model.facts.sampled)) : undefined;
			// A caller that is known only from stacks has no calls; show those that it made.
			if (!matches && this.marked?.length === 0)
				this.marked = model.callsAt(model.nodesOf(wanted, true));
			this.markedFunc = func;
		}
		if (change === "reset")
			this.showAll();
		else if (change === "pick" && focus.call !== NONE && source !== this)
			this.reveal(focus.call);
		this.surface.redraw();
	}

	/**
	 * Picks the nearest marked call in time.
	 * @param {number} direction
	 */
	step(direction) {
		const { start } = this.calls;
		const { call } = this.focus;
		/** @type {(a: number, b: number) => number} */
		const order = (a, b) => direction * (start[a] - start[b] || a - b);
		let best = NONE;
		for (const other of this.marked ?? start.keys())
			if ((call === NONE || order(other, call) > 0) && (best === NONE || order(other, best) < 0))
				best = other;
		if (best !== NONE)
			this.focus.pickCall(best);
	}

	listenToKeys() {
		const actions = {
			"+": () => this.zoom(0.5),
			"=": () => this.zoom(0.5),
			"-": () => this.zoom(2),
			"0": () => this.showAll(),
			"ArrowLeft": () => this.show(this.from - this.span / 5, this.span),
			"ArrowRight": () => this.show(this.from + this.span / 5, this.span),
		};
		onKeys(this.surface.scroller, actions);
		onKeys(document.body, { n: () => this.step(1), p: () => this.step(-1) });
		byId("zoom-in").addEventListener("click", actions["+"]);
		byId("zoom-out").addEventListener("click", actions["-"]);
		byId("zoom-all").addEventListener("click", actions["0"]);
	}

	listen() {
		const { canvas } = this.surface;
		canvas.addEventListener("pointerdown", (event) => this.drag(event));
		canvas.addEventListener("mousemove", (event) => {
			const call = event.buttons ? NONE : this.callAt(event);
			canvas.style.cursor = call === NONE ? "grab" : "pointer";
			showTip(call === NONE ? [] : describeCall(this.model, call), event.clientX, event.clientY);
		});
		canvas.addEventListener("dblclick", (event) => {
			if (this.callAt(event) !== NONE)
				this.reveal(this.callAt(event));
		});
		canvas.addEventListener("wheel", (event) => {
			const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
			if (event.ctrlKey || event.metaKey)
				this.zoom(2 ** clamp(event.deltaY / 100, -1, 1),
					clamp((this.surface.pointOf(event).x - GUTTER) / this.width, 0, 1));
			else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY))
				this.show(this.from + sideways * this.span / this.width, this.span);
			else
				return;
			event.preventDefault();
		}, { passive: false });
	}

	/**
	 * A press pans if the pointer moves, and otherwise picks.
	 * @param {PointerEvent} press
	 */
	drag(press) {
		const { canvas, top } = this.surface;
		const { from } = this;
		let moved = false;
		if (press.button)
			return;
		canvas.setPointerCapture(press.pointerId);
		canvas.onpointermove = ({ clientX, clientY }) => {
			const [dx, dy] = [clientX - press.clientX, clientY - press.clientY];
			if (moved ||= Math.hypot(dx, dy) > DRAG_SLACK) {
				this.show(from - dx * this.span / this.width, this.span);
				this.surface.scrollTo(top - dy);
			}
		};
		canvas.onpointerup = canvas.onpointercancel = (event) => {
			canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
			if (!moved && event.type === "pointerup" && this.callAt(press) !== NONE)
				this.focus.pickCall(this.callAt(press), this);
		};
	}

	/**
	 * The first row that ends below this height of the pane.
	 * @param {number} y
	 */
	rowBelow(y) {
		return bisect(0, this.tops.length, (row) => this.tops[row] + TIME_ROW > y + this.surface.top);
	}

	/** @param {MouseEvent} event */
	callAt(event) {
		const { x, y } = this.surface.pointOf(event);
		const { start, duration, rows } = this.calls;
		const index = this.rowBelow(y);
		if (x < GUTTER || y < AXIS || !rows[index] || this.tops[index] > y + this.surface.top)
			return NONE;
		const { from, to } = rows[index];
		const pixel = this.span / this.width;
		const time = this.from + (x - GUTTER) * pixel;
		const next = bisect(from, to, (call) => start[call] > time);
		const before = next > from ? time - start[next - 1] - duration[next - 1] : Infinity;
		const after = next < to ? start[next] - time : Infinity;
		if (Math.min(before, after) > DRAG_SLACK * pixel)
			return NONE;
		return before <= after ? next - 1 : next;
	}

	/**
	 * Left and right, in pixels, kept within the plot.
	 * @param {number} call
	 */
	edgesOf(call) {
		const scale = this.width / this.span;
		const left = (this.calls.start[call] - this.from) * scale;
		const right = Math.max(left + 1, left + this.calls.duration[call] * scale);
		return [GUTTER + Math.max(left, 0), GUTTER + Math.min(right, this.width + 1)];
	}

	/**
	 * Draws the row's calls, or only those among `only`, which is sorted.
	 * @type {(row: Row, y: number, only?: Uint32Array, fill?: string) => void}
	 */
	drawCalls(row, y, only = undefined, fill = undefined) {
		const { surface, model } = this;
		const { start, duration, node } = this.calls;
		/** @type {(place: number) => number} */
		const callOf = only ? (place) => only[place] : (place) => place;
		const [from, to] = [row.from, row.to].map((id) =>
			(only ? bisect(0, only.length, (place) => only[place] >= id) : id));
		/** @type {(place: number, time: number) => number} */
		const endingAfter = (place, time) =>
			bisect(place, to, (at) => start[callOf(at)] + duration[callOf(at)] >= time);
		let drawn = 0;
		for (let place = endingAfter(from, this.from); place < to;) {
			const call = callOf(place);
			if (start[call] > this.from + this.span)
				break;
			const [edge, right] = this.edgesOf(call);
			const left = Math.max(Math.round(edge), drawn);
			drawn = Math.max(Math.round(right), left + 1);
			surface.box(left, y, drawn - left, TIME_ROW, fill ?? surface.css(model.tree.color[node[call]]),
				model.funcOf(call).name);
			place = endingAfter(place + 1, this.from + (drawn - GUTTER) * this.span / this.width);
		}
	}

	/** @type {(row: Row, y: number) => void} */
	drawRow(row, y) {
		const { surface, focus, marked } = this;
		surface.pen.globalAlpha = marked ? 0.4 : 1;
		this.drawCalls(row, y);
		surface.pen.globalAlpha = 1;
		if (marked)
			this.drawCalls(row, y, marked, focus.matches && surface.themed("match"));
		if (row.from <= focus.call && focus.call < row.to) {
			const [left, right] = this.edgesOf(focus.call);
			if (left < right)
				surface.outline(left, y, right - left, TIME_ROW, surface.themed("text"));
		}
	}

	/** @type {(row: Row, y: number) => void} */
	drawLaneName(row, y) {
		const { surface } = this;
		const { name, detail } = this.calls.lanes[row.lane];
		const room = GUTTER - 20;
		const detailWidth = Math.min((detail.length + 0.5) * surface.character, room * 0.7);
		surface.pen.fillStyle = surface.themed("text");
		surface.write(name, 12, y + TIME_ROW / 2, room - detailWidth);
		surface.pen.fillStyle = surface.themed("dim");
		surface.write(detail.padStart(3), GUTTER - 4 - Math.max(detailWidth, 3.5 * surface.character),
			y + TIME_ROW / 2, room);
		surface.pen.fillStyle = surface.themed("line");
		if (row.lane && !row.level)
			surface.pen.fillRect(0, y - (LANE_GAP + 1) / 2, surface.width, 1);
	}

	drawAxis() {
		const { surface } = this;
		const { pen } = surface;
		const rough = Math.max(1, this.span * TICK_SPACING / this.width);
		const power = 10 ** Math.floor(Math.log10(rough));
		const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
		pen.clearRect(0, 0, surface.width, AXIS);
		pen.globalCompositeOperation = "destination-over";
		for (let time = Math.ceil(this.from / step) * step; time <= this.from + this.span; time += step) {
			const x = Math.round(GUTTER + (time - this.from) * this.width / this.span);
			pen.fillStyle = surface.themed("dim");
			pen.fillText(time ? formatInstant(time, step) : "0", x + 4, AXIS / 2);
			pen.fillStyle = surface.themed("line");
			pen.fillRect(x, 3, 1, surface.height);
		}
		pen.fillStyle = surface.themed("line");
		pen.fillRect(0, AXIS - 1, surface.width, 1);
		pen.globalCompositeOperation = "source-over";
	}

	draw() {
		const { surface, tops } = this;
		const first = this.rowBelow(AXIS + TIME_ROW - 1);
		for (let index = Math.max(0, first - 1); tops[index] < surface.top + surface.height; index++) {
			const row = this.calls.rows[index];
			const y = tops[index] - Math.round(surface.top);
			this.drawRow(row, y);
			if (index >= first && (!row.level || index === first))
				this.drawLaneName(row, y);
		}
		this.drawAxis();
	}
}
