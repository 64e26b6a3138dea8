// SPDX-License-Identifier: GPL-2.0
// The page's timeline of each task's calls or samples.
// @ts-check
/// <reference path="arrows.js" />
/// <reference path="focus.js" />
/// <reference path="period.js" />
/// <reference path="strip.js" />
/// <reference path="traced.js" />

const TIME_ROW = 14;
const LANE_GAP = 7;
const AXIS = 20;
const GUTTER = 160;
const TICK_SPACING = 110;
const SHORTEST_SPAN = 20;
const DRAG_SLACK = 3;
/** If the traced tasks ran for less than this share of the time, the rest starts out of sight. */
const BRIEF_RUN = 0.1;

class Timeline {
	/** @param {Model} model @param {Focus} focus */
	constructor(model, focus) {
		const { calls } = model;
		this.model = model;
		this.calls = calls;
		this.focus = focus;
		this.whole = Math.max(calls.end, SHORTEST_SPAN);
		this.from = 0;
		this.span = this.whole;
		this.everything = { from: periodOf(calls, calls.lanes).from, to: this.whole };
		this.traced = tracedLanes(model);
		this.opening = this.openingPeriod();
		/** @type {Period | undefined} The range that is being dragged out. */
		this.dragged = undefined;
		this.all = range(0, calls.size);
		this.strip = new Strip(model);
		this.surface = new Surface(byId("timeline"), () => this.draw());
		let bottom = AXIS + LANE_GAP;
		this.tops = calls.rows.map(({ lane, level }) =>
			(bottom += TIME_ROW + (lane && !level ? LANE_GAP : 0)) - TIME_ROW);
		this.surface.setExtent(bottom + LANE_GAP);
		this.surface.measure();
		this.open();
		this.listen();
		this.listenToKeys();
		focus.follow((change, source) => this.update(change, source));
	}

	get width() {
		return Math.max(1, this.surface.width - GUTTER - LANE_GAP);
	}

	/** The time in sight, in whole nanoseconds as the address has it. */
	get period() {
		return { from: Math.round(this.from), to: Math.round(this.from + this.span) };
	}

	/** The calls that match, or else are of the picked function. */
	get marked() {
		const { matches, func, calls } = this.focus;
		return matches?.calls ?? (func === NONE ? undefined : calls);
	}

	/** @param {number} time */
	xOf(time) {
		return GUTTER + (time - this.from) * this.width / this.span;
	}

	/** @param {MouseEvent} event */
	timeAt(event) {
		return this.from + this.span * clamp((this.surface.pointOf(event).x - GUTTER) / this.width, 0, 1);
	}

	/** @type {(from: number, span: number) => void} */
	show(from, span) {
		this.span = clamp(span, SHORTEST_SPAN, this.whole);
		this.from = clamp(from, 0, this.whole - this.span);
		byId("range").textContent = describePeriod(this.period);
		this.surface.redraw();
	}

	/** @param {Period} period */
	showPeriod({ from, to }) {
		this.show(from, to - from);
	}

	openingPeriod() {
		const { everything, traced } = this;
		const { from, to } = periodOf(this.calls, traced);
		const margin = (to - from) / 20;
		return margin > 0 && to - from < BRIEF_RUN * (everything.to - everything.from) ?
			{ from: from - margin, to: to + margin } : everything;
	}

	open() {
		const { surface, traced: [lane] } = this;
		this.showPeriod(this.opening);
		const top = lane ? this.topOf(lane.rows[0].from) : 0;
		const inSight = top + TIME_ROW * (lane?.rows.length ?? 0) <= surface.height;
		surface.scrollTo(inSight ? 0 : top - AXIS - LANE_GAP);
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
	topOf(call) {
		return this.tops[this.calls.rows.indexOf(this.calls.rowOf(call))];
	}

	/** @param {number} call */
	scrollTo(call) {
		const top = this.topOf(call);
		this.surface.scrollTo(top - AXIS - (this.surface.height - AXIS) / 3);
		this.surface.reveal(top - AXIS, top + TIME_ROW);
	}

	/**
	 * Scrolls, and if that will not do pans, to one of these calls, unless one is in sight.
	 * @param {Uint32Array} ids
	 */
	revealAny(ids) {
		const { start, duration, rows, size } = this.calls;
		const { from, to } = this.period;
		const [first, last] = [AXIS + TIME_ROW, this.surface.height].map((y) => rows[this.rowBelow(y)]?.from ?? size);
		/** @param {number} call */
		const isNow = (call) => start[call] <= to && start[call] + duration[call] >= from;
		if (!ids.length || ids.some((call) => first <= call && call < last && isNow(call)))
			return;
		const now = ids.filter(isNow);
		const call = this.focus.example(now.length ? now : ids);
		if (!now.length)
			this.show(start[call] - Math.max(0, this.span - duration[call]) / 2, this.span);
		this.scrollTo(call);
	}

	/** @param {number} call */
	reveal(call) {
		const { start, duration } = this.calls;
		const span = duration[call] ? duration[call] * 1.6 : this.span;
		this.show(start[call] + (duration[call] - span) / 2, span);
		this.scrollTo(call);
	}

	/** @type {(change: Change, source?: object) => void} */
	update(change, source) {
		const { focus } = this;
		if (change === "reset")
			this.open();
		else if (change === "search" && focus.matches)
			this.revealAny(focus.matches.calls);
		else if (change === "pick" && focus.call === NONE)
			this.revealAny(focus.calls);
		else if (change === "pick" && source !== this)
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
		for (const other of this.marked ?? this.all)
			if ((call === NONE || order(other, call) > 0) && (best === NONE || order(other, best) < 0))
				best = other;
		if (best !== NONE)
			this.focus.pickCall(best);
	}

	/**
	 * To whole nanoseconds, as the address has them. All of the time is no range.
	 * @param {Period} period
	 */
	narrow(period) {
		const [from, to] = [Math.round(period.from), Math.round(period.to)];
		const some = from < to && (from > this.everything.from || to < this.everything.to);
		this.focus.narrow(some ? { from, to } : undefined);
	}

	listenToKeys() {
		const actions = {
			"+": () => this.zoom(0.5),
			"=": () => this.zoom(0.5),
			"-": () => this.zoom(2),
			"0": () => this.showPeriod(this.everything),
			"ArrowLeft": () => this.show(this.from - this.span / 5, this.span),
			"ArrowRight": () => this.show(this.from + this.span / 5, this.span),
		};
		onKeys(this.surface.scroller, actions);
		const narrow = () => this.narrow(this.period);
		onKeys(document.body, { n: () => this.step(1), p: () => this.step(-1), r: narrow });
		byId("narrow").addEventListener("click", narrow);
		byId("zoom-in").addEventListener("click", actions["+"]);
		byId("zoom-out").addEventListener("click", actions["-"]);
		byId("zoom-all").addEventListener("click", actions["0"]);
	}

	listen() {
		const { canvas } = this.surface;
		canvas.addEventListener("pointerdown", (event) => this.drag(event));
		canvas.addEventListener("mousemove", (event) => {
			const call = event.buttons ? NONE : this.callAt(event);
			canvas.style.cursor = this.selects(event) ? "col-resize" : call === NONE ? "grab" : "pointer";
			showTip(call === NONE ? this.describePlace(event) : describeCall(this.model, call),
				event.clientX, event.clientY);
		});
		canvas.addEventListener("dblclick", (event) => {
			if (this.callAt(event) !== NONE)
				this.reveal(this.callAt(event));
		});
		canvas.addEventListener("wheel", (event) => {
			const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
			if (event.ctrlKey || event.metaKey)
				this.zoom(2 ** clamp(event.deltaY / 100, -1, 1), (this.timeAt(event) - this.from) / this.span);
			else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY))
				this.show(this.from + sideways * this.span / this.width, this.span);
			else
				return;
			event.preventDefault();
		}, { passive: false });
	}

	/**
	 * Whether a drag from here selects a range.
	 * @param {MouseEvent} event
	 */
	selects(event) {
		return event.shiftKey || this.surface.pointOf(event).y < AXIS;
	}

	/**
	 * The tip where there is no call.
	 * @param {MouseEvent} event
	 */
	describePlace(event) {
		const { x, y } = this.surface.pointOf(event);
		const lane = this.calls.lanes[this.calls.rows[this.rowBelow(y)]?.lane];
		if (event.buttons)
			return this.dragged ? [describePeriod(this.dragged)] : [];
		if (y < AXIS)
			return ["Drag to narrow the flame graph to a range"];
		return x < GUTTER && lane ? [`${lane.name} ${lane.detail}`] : [];
	}

	/**
	 * A press pans or selects a range if the pointer moves, and otherwise picks.
	 * @param {PointerEvent} press
	 */
	drag(press) {
		const { canvas, top } = this.surface;
		const { from } = this;
		const [selects, time] = [this.selects(press), this.timeAt(press)];
		let moved = false;
		if (press.button)
			return;
		canvas.setPointerCapture(press.pointerId);
		canvas.onpointermove = (event) => {
			const [dx, dy] = [event.clientX - press.clientX, event.clientY - press.clientY];
			if (!(moved ||= Math.hypot(dx, dy) > DRAG_SLACK))
				return;
			if (selects) {
				this.dragged = { from: Math.min(time, this.timeAt(event)), to: Math.max(time, this.timeAt(event)) };
				this.surface.redraw();
			} else {
				this.show(from - dx * this.span / this.width, this.span);
				this.surface.scrollTo(top - dy);
			}
		};
		canvas.onpointerup = canvas.onpointercancel = (event) => {
			const { dragged } = this;
			canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
			this.dragged = undefined;
			this.surface.redraw();
			if (event.type !== "pointerup")
				return;
			if (dragged)
				this.narrow(dragged);
			else if (!moved && this.callAt(press) !== NONE)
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
	 * Returns the calls to be named, and whether each is faded.
	 * @type {(line: number, row: Row) => Map<number, Stretch & {faded: boolean}>}
	 */
	paintRow(line, row) {
		const { strip, focus } = this;
		// Once a call is picked, it is its callees that matter, not its namesakes.
		const marked = focus.matches || focus.call === NONE ? this.marked : undefined;
		const names = new Map();
		for (const stretch of strip.paint(line, row, this.all, marked ? FADED : 1, 0))
			names.set(stretch.call, { ...stretch, faded: Boolean(marked) });
		for (const stretch of marked ? strip.paint(line, row, marked, 1, focus.matches ? MATCH_COLOR : 0) : [])
			names.set(stretch.call, { ...stretch, faded: false });
		return names;
	}

	drawPicked() {
		const { call } = this.focus;
		const scale = this.width / this.span;
		const left = (this.calls.start[call] - this.from) * scale;
		const [from, to] = [Math.max(left, 0), Math.min(left + this.calls.duration[call] * scale, this.width)];
		if (from <= to)
			this.surface.outline(GUTTER + from, this.topOf(call) - this.surface.top, to - from + 1, TIME_ROW,
				this.surface.ink);
	}

	drawArrows() {
		const { surface, width } = this;
		surface.context2d.save();
		surface.context2d.beginPath();
		surface.context2d.rect(GUTTER, AXIS, width + LANE_GAP, surface.height);
		surface.context2d.clip();
		drawLinks(surface, this.calls, this, this.focus.call, (call, time) => ({
			x: this.xOf(time),
			y: this.topOf(call) - surface.top + TIME_ROW / 2,
		}));
		surface.context2d.restore();
	}

	/** @type {(row: Row, y: number) => void} */
	drawLaneName(row, y) {
		const { surface } = this;
		const { name, detail } = this.calls.lanes[row.lane];
		const room = GUTTER - 20;
		const detailWidth = Math.min((detail.length + 0.5) * surface.character, room * 0.7);
		surface.context2d.fillStyle = surface.ink;
		surface.write(name, 12, y + TIME_ROW / 2, room - detailWidth);
		surface.context2d.fillStyle = surface.themed("dim");
		surface.write(detail.padStart(3), GUTTER - 4 - Math.max(detailWidth, 3.5 * surface.character),
			y + TIME_ROW / 2, room);
		surface.context2d.fillStyle = surface.themed("line");
		if (row.lane && !row.level)
			surface.context2d.fillRect(0, y - (LANE_GAP + 1) / 2, surface.width, 1);
	}

	drawAxis() {
		const { surface } = this;
		const { context2d } = surface;
		const rough = Math.max(1, this.span * TICK_SPACING / this.width);
		const power = 10 ** Math.floor(Math.log10(rough));
		const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
		context2d.clearRect(0, 0, surface.width, AXIS);
		context2d.globalCompositeOperation = "destination-over";
		for (let time = Math.ceil(this.from / step) * step; time <= this.from + this.span; time += step) {
			const x = Math.round(this.xOf(time));
			const label = time ? formatInstant(time, step) : "0";
			context2d.fillStyle = surface.themed("dim");
			if (x + 4 + label.length * surface.character <= surface.width)
				context2d.fillText(label, x + 4, AXIS / 2);
			context2d.fillStyle = surface.themed("line");
			context2d.fillRect(x, 3, 1, surface.height);
		}
		context2d.fillStyle = surface.themed("line");
		context2d.fillRect(0, AXIS - 1, surface.width, 1);
		context2d.globalCompositeOperation = "source-over";
	}

	draw() {
		const { surface, strip, tops, width } = this;
		const first = this.rowBelow(AXIS);
		const named = this.rowBelow(AXIS + TIME_ROW - 1);
		const rows = this.calls.rows.slice(first, this.rowBelow(surface.height) + 1);
		strip.start(width, rows.length, this.from, this.span);
		const names = rows.map((row, line) => this.paintRow(line, row));
		strip.finish();
		surface.context2d.imageSmoothingEnabled = false;
		rows.forEach((row, line) => {
			const y = tops[first + line] - Math.round(surface.top);
			surface.context2d.drawImage(strip.canvas, 0, line, width, 1, GUTTER, y, width, TIME_ROW - 1);
			for (const { call, left, width: room, faded } of names[line].values())
				surface.label(this.model.funcOf(call).name, GUTTER + left, y + TIME_ROW / 2, room, faded);
			if (first + line === named || (first + line > named && !row.level))
				this.drawLaneName(row, y);
		});
		if (this.focus.call !== NONE)
			this.drawPicked();
		this.drawArrows();
		this.drawAxis();
		const range = this.dragged ?? this.focus.period;
		if (range)
			drawPeriod(surface, { left: GUTTER, right: GUTTER + width, top: AXIS }, this.xOf(range.from), this.xOf(range.to));
	}
}
