// SPDX-License-Identifier: GPL-2.0
// A scrolling area of any height, of which only the part in sight is drawn.
// @ts-check
/// <reference path="basics.js" />

const FRAME_TEXT = "#1c1917";
const MATCH_COLOR = 0xe879e8; // as in page.css
const FADED = 0.35;
const LABEL_INSET = 4;

/** Browsers lay out nothing much taller, so beyond it a pixel of scrolling stands for several. */
const TALLEST = 8e6;

class Viewport {
	/** @param {HTMLElement} scroller @param {HTMLElement} pane @param {() => void} draw */
	constructor(scroller, pane, draw) {
		this.scroller = scroller;
		this.pane = pane;
		this.draw = draw;
		this.spacer = make("div", "", pane);
		this.width = this.height = this.extent = this.top = this.scrolledTo = this.request = 0;
		this.hidden = false;
		/** @type {[number, number] | undefined} What stays in sight through a change of size. */
		this.revealed = undefined;
		this.resized = () => {};
		scroller.append(this.spacer);
		scroller.addEventListener("scroll", () => this.onScroll());
		new ResizeObserver(() => this.measure()).observe(scroller);
	}

	measure() {
		const { clientWidth, clientHeight } = this.scroller;
		const { revealed } = this;
		this.hidden = !clientHeight;
		if (this.hidden)
			return;
		if (clientWidth !== this.width || clientHeight !== this.height) {
			[this.width, this.height] = [clientWidth, clientHeight];
			this.pane.style.width = `${clientWidth}px`;
			this.pane.style.height = `${clientHeight}px`;
			this.resized();
		}
		// This also scrolls back what a browser has reset while it was hidden.
		this.setExtent(this.extent);
		if (revealed && revealed === this.revealed)
			this.reveal(...revealed);
	}

	get stretch() {
		return this.extent > TALLEST ? (this.extent - this.height) / (TALLEST - this.height) : 1;
	}

	onScroll() {
		const { scrollTop, clientHeight } = this.scroller;
		if (clientHeight && !this.hidden && scrollTop !== this.scrolledTo) {
			this.revealed = undefined;
			this.scrolledTo = scrollTop;
			this.top = scrollTop * this.stretch;
			showTip();
			this.redraw();
		}
	}

	/** @param {number} pixels */
	setExtent(pixels) {
		this.extent = pixels;
		this.spacer.style.height = `${clamp(pixels, this.height, TALLEST)}px`;
		this.place(this.top);
	}

	/** @param {number} top */
	scrollTo(top) {
		this.revealed = undefined;
		this.place(top);
	}

	/** @param {number} top */
	place(top) {
		this.top = clamp(top, 0, this.extent - this.height);
		this.scroller.scrollTop = this.top / this.stretch;
		this.scrolledTo = this.scroller.scrollTop;
		this.redraw();
	}

	/**
	 * Scrolls as little as brings these pixels into sight, or if they are too many, their middle.
	 * @type {(from: number, to: number) => void}
	 */
	reveal(from, to) {
		const spare = Math.max(0, to - from - this.height) / 2;
		this.revealed = [from, to];
		this.place(this.height ? Math.min(Math.max(this.top, to - spare - this.height), from + spare) : this.top);
	}

	redraw() {
		this.request ||= requestAnimationFrame(() => {
			this.request = 0;
			if (this.height)
				this.draw();
		});
	}

	/**
	 * In the pane's pixels.
	 * @param {MouseEvent} event
	 */
	pointOf({ clientX, clientY }) {
		const { left, top } = this.pane.getBoundingClientRect();
		return { x: clientX - left, y: clientY - top };
	}
}

/** A viewport whose pane is a canvas. */
class Surface extends Viewport {
	/** @param {HTMLElement} scroller @param {() => void} draw */
	constructor(scroller, draw) {
		const canvas = document.createElement("canvas");
		super(scroller, canvas, () => {
			this.clear();
			draw();
		});
		this.canvas = canvas;
		this.context2d = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
		this.style = getComputedStyle(scroller);
		this.character = 1;
		this.ink = "";
		/** @type {Map<number, string>} */
		this.colors = new Map();
		canvas.addEventListener("mouseleave", () => showTip());
		scroller.addEventListener("blur", () => showTip());
		document.addEventListener("theme", () => this.redraw());
	}

	/** @param {string} name of a variable in page.css */
	themed(name) {
		return this.style.getPropertyValue(`--${name}`);
	}

	clear() {
		const { canvas, context2d } = this;
		const [width, height] = [this.width, this.height].map((n) => Math.round(n * devicePixelRatio));
		if (canvas.width !== width || canvas.height !== height) {
			[canvas.width, canvas.height] = [width, height];
		}
		context2d.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
		context2d.clearRect(0, 0, this.width, this.height);
		context2d.font = `11px ${this.themed("mono")}`;
		context2d.textBaseline = "middle";
		this.character = context2d.measureText("m").width;
		this.ink = this.themed("text");
	}

	/** @param {number} color */
	css(color) {
		if (!this.colors.has(color))
			this.colors.set(color, cssColor(color));
		return this.colors.get(color) ?? "";
	}

	/**
	 * As much of it as fits.
	 * @type {(text: string, x: number, y: number, width: number) => void}
	 */
	write(text, x, y, width) {
		const columns = Math.floor(width / this.character);
		if (columns < 3)
			return;
		const letters = Array.from(text.slice(0, 2 * columns + 1));
		this.context2d.fillText(letters.length > columns ? `${letters.slice(0, columns - 1).join("")}…` : text,
			x, y, width);
	}

	/**
	 * Names a box. A faded one takes on the theme's shade, so its text must be the theme's too.
	 * @type {(name: string, x: number, middle: number, width: number, faded: boolean) => void}
	 */
	label(name, x, middle, width, faded) {
		if (width < 3 * this.character)
			return;
		this.context2d.fillStyle = faded ? this.ink : FRAME_TEXT;
		this.write(name, x + LABEL_INSET, middle, width - 2 * LABEL_INSET);
	}

	/** @type {(x: number, y: number, width: number, height: number, color: string) => void} */
	outline(x, y, width, height, color) {
		this.context2d.strokeStyle = color;
		this.context2d.lineWidth = 1.5;
		this.context2d.strokeRect(x, y, Math.max(width - 1, 0.5), height - 1);
	}
}
