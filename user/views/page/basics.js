// SPDX-License-Identifier: GPL-2.0
// Helpers for the page: making elements, formatting numbers, and the tooltip.
// The page's scripts are joined into one, in page.c's order.
// @ts-check

/** @typedef {Node | string} Content */

/** No function, node or call. */
const NONE = -1;

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Strings become text nodes, never markup.
 * @type {(tag: string, className: string, ...content: Content[]) => HTMLElement}
 */
function make(tag, className, ...content) {
	const element = document.createElement(tag);
	if (className)
		element.className = className;
	element.append(...content);
	return element;
}

/** @type {(color: number) => string} */
const cssColor = (color) => `#${color.toString(16).padStart(6, "0")}`;

/** @param {number} color */
function chip(color) {
	const element = make("i", "chip");
	element.style.background = cssColor(color);
	return element;
}

/**
 * Sets how far its background is filled.
 * @type {(element: HTMLElement, share: number) => HTMLElement}
 */
function filled(element, share) {
	element.style.setProperty("--share", `${(100 * share).toFixed(1)}%`);
	return element;
}

/** @type {(button: HTMLElement) => boolean} */
const isPressed = (button) => button.getAttribute("aria-pressed") === "true";

/** @type {(button: HTMLElement, pressed: boolean) => void} */
const setPressed = (button, pressed) => button.setAttribute("aria-pressed", String(pressed));

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/** @type {(from: number, count: number) => Uint32Array} */
function range(from, count) {
	const numbers = new Uint32Array(count);
	for (let i = 0; i < count; i++)
		numbers[i] = from + i;
	return numbers;
}

/**
 * The first of from..to for which `reached` holds, or `to`. Once it holds, it must go on holding.
 * @type {(from: number, to: number, reached: (index: number) => boolean) => number}
 */
function bisect(from, to, reached) {
	while (from < to) {
		const middle = (from + to) >>> 1;
		if (reached(middle))
			to = middle;
		else
			from = middle + 1;
	}
	return from;
}

/** @type {(a: bigint | number | string, b: bigint | number | string) => number} */
const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

const GROUPED = new Intl.NumberFormat("en-US");

/** @type {(count: number | bigint) => string} */
const formatCount = (count) => GROUPED.format(count);

/** @type {(count: number, thing: string) => string} */
const counted = (count, thing) => `${formatCount(count)} ${thing}${count === 1 ? "" : "s"}`;

/** @type {(ns: number) => [number, string]} */
const timeUnit = (ns) => (ns >= 1e9 ? [1e9, "s"] : ns >= 1e6 ? [1e6, "ms"] : [1e3, "µs"]);

/**
 * Cut off, not rounded, as the command line does.
 * @param {number} ns
 */
function formatTime(ns) {
	const [scale, unit] = timeUnit(ns);
	return `${(Math.floor(ns / (scale / 1000)) / 1000).toFixed(3)} ${unit}`;
}

/**
 * With enough digits to tell times `step` apart.
 * @type {(ns: number, step: number) => string}
 */
function formatInstant(ns, step) {
	const [scale, unit] = timeUnit(ns);
	return `${(ns / scale).toFixed(Math.max(0, Math.ceil(Math.log10(scale / step) - 1e-9)))} ${unit}`;
}

/** @param {number} bytes */
function formatSize(bytes) {
	const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, 3);
	const scale = 1024 ** power;
	return `${(bytes / scale).toFixed(bytes % scale ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** @type {(part: bigint, whole: bigint) => number} */
const ratio = (part, whole) => (whole ? Number(part) / Number(whole) : 0);

/** @type {(share: number) => string} */
const formatShare = (share) => `${(100 * share).toFixed(2)}%`;

/** @type {(before: bigint, after: bigint) => string} */
function formatGrowth(before, after) {
	if (!before !== !after)
		return after ? "new" : "gone";
	return `${after < before ? "" : "+"}${(100 * ratio(after - before, before)).toFixed(1)}%`;
}

/**
 * Shows lines of text near a point of the window; with no lines, hides them.
 * @type {(lines?: string[], x?: number, y?: number) => void}
 */
function showTip(lines = [], x = 0, y = 0) {
	const tip = byId("tip");
	tip.replaceChildren(...lines.filter(Boolean).map((line) => make("div", "", line)));
	if (!lines.length)
		return;
	const { offsetWidth, offsetHeight } = tip;
	tip.style.left = `${clamp(x + 12, 0, innerWidth - offsetWidth - 8)}px`;
	tip.style.top = `${y + 24 + offsetHeight < innerHeight ? y + 20 : Math.max(0, y - offsetHeight - 10)}px`;
}

/** @type {(element: Element) => boolean} */
const isCutShort = (element) => element.scrollWidth > element.clientWidth &&
	getComputedStyle(element).textOverflow === "ellipsis";

/** Any text that ends in an ellipsis for lack of room is shown whole under the pointer. */
function explainEllipses() {
	document.addEventListener("mouseover", ({ target, clientX, clientY }) => {
		if (!(target instanceof Element) || target.matches("canvas"))
			return;
		// The parts of a name are explained together.
		const cell = target.closest(".row > *, .link > *, .bar > span");
		const cut = cell && !target.closest("[title]") && [cell, ...cell.children].some(isCutShort);
		showTip(cut ? [cell.textContent?.replace(/^[▾▸]/, "") ?? ""] : [], clientX, clientY);
	});
	document.documentElement.addEventListener("mouseleave", () => showTip());
}

/**
 * Keys with Ctrl, Alt or Meta are left to the browser.
 * @type {(target: HTMLElement, actions: Record<string, (event: KeyboardEvent) => void>) => void}
 */
function onKeys(target, actions) {
	target.addEventListener("keydown", (event) => {
		const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
		const typing = event.target instanceof HTMLInputElement && event.key !== "Escape";
		if (!action || typing || event.ctrlKey || event.altKey || event.metaKey)
			return;
		event.preventDefault();
		action(event);
	});
}
