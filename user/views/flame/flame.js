// SPDX-License-Identifier: GPL-2.0
// Hover, keys, zoom, search and reset for the flame graph. The picture is whole without them.
// @ts-check
/// <reference path="address.js" />
/// <reference path="search.js" />
(() => {
	"use strict";

	const SVG = "http://www.w3.org/2000/svg";
	const HTML = "http://www.w3.org/1999/xhtml";
	const CONTROLS_WIDTH = 400;
	const SCROLL_BAR = 17;
	const FEWEST_COLUMNS = 3;
	const FIRST_WIDE_CHARACTER = "\u3000";

	/**
	 * Frames are listed depth first. Places are kept relative to the parent, so that they stay
	 * precise however far one zooms.
	 * @typedef {object} Frame
	 * @property {Element} element
	 * @property {string} name
	 * @property {number} index
	 * @property {number} end the index after its last descendant
	 * @property {Frame | undefined} parent
	 * @property {number} offset the weight between its parent's left edge and its own
	 * @property {number} weight
	 * @property {number} filled how far its children reach
	 * @property {number} x in pixels, as last placed
	 */

	/** @type {(root: ParentNode, selector: string) => Element} */
	const find = (root, selector) => /** @type {Element} */ (root.querySelector(selector));

	/** @type {(element: Element, name: string) => number} */
	const datum = (element, name) => Number(element.getAttribute(`data-${name}`));

	/** @type {(element: Element, attributes: Record<string, string | number>) => Element} */
	const set = (element, attributes) => {
		for (const [name, value] of Object.entries(attributes))
			element.setAttribute(name, String(value));
		return element;
	};

	/** @type {(space: string, tag: string, attributes?: Record<string, string | number>) => Element} */
	const create = (space, tag, attributes = {}) =>
		set(document.createElementNS(space, tag), attributes);

	// Inside a web page, too, the picture is the element that holds this script.
	const svg = /** @type {SVGSVGElement} */ (document.currentScript?.closest("svg"));
	const alone = svg.parentNode === document;
	const plot = /** @type {SVGGElement} */ (find(svg, "#frames"));
	const [left, leastWidth, inset, character] =
		["left", "width", "inset", "character"].map((name) => datum(plot, name));
	const height = svg.viewBox.baseVal.height;
	let width = leastWidth;

	/** @type {(element: Element, index: number, parent?: Frame) => Frame} */
	const newFrame = (element, index, parent) => ({
		element, index, parent, end: index + 1, filled: 0, x: 0,
		name: element.getAttribute("data-name") ?? "",
		offset: (parent?.filled ?? 0) + datum(element, "gap"),
		weight: datum(element, "weight"),
	});

	// A differential has two roots, so they stand on one that is not drawn.
	const whole = newFrame(plot, -1);

	function readFrames() {
		const path = [whole];
		const list = Array.from(plot.children, (element, index) => {
			path.length = datum(element, "depth") + 1;
			const parent = path[path.length - 1];
			const frame = newFrame(element, index, parent);
			parent.filled = frame.offset + frame.weight;
			path.push(frame);
			return frame;
		});
		for (const { parent, end } of [...list].reverse())
			if (parent)
				parent.end = Math.max(parent.end, end);
		whole.weight = whole.filled;
		return list;
	}

	const frames = readFrames();
	const byElement = new Map(frames.map((frame) => [frame.element, frame]));
	let focus = whole;
	/** The frame that the keys are at. */
	let cursor = frames[0];

	const toolbar = find(svg, "#toolbar");
	const holder = create(SVG, "foreignObject", { id: "holder", height: datum(toolbar, "height") });
	const details = /** @type {HTMLElement} */ (create(HTML, "div", { id: "details", role: "status" }));
	const matched = create(HTML, "span", { id: "matched", role: "status" });
	const input = /** @type {HTMLInputElement} */ (create(HTML, "input", {
		id: "search", type: "search", placeholder: "Search  /", "aria-label": "Search",
	}));
	const button = /** @type {HTMLButtonElement} */ (create(HTML, "button", { id: "reset" }));

	/** @type {(name: string, columns: number) => string} */
	function prefix(name, columns) {
		let length = 0;
		for (const letter of name) {
			columns -= letter >= FIRST_WIDE_CHARACTER ? 2 : 1;
			if (columns < 0)
				break;
			length += letter.length;
		}
		return name.slice(0, length);
	}

	/**
	 * Where the function's own name starts. The rule is that of views/label.c.
	 * @type {(name: string) => number}
	 */
	function ownName(name) {
		let own = 0;
		let depth = 0;
		for (let i = 0; i < name.length; i++) {
			if ("<([{".includes(name[i]))
				depth++;
			else if (">)]}".includes(name[i]))
				depth -= Number(depth > 0);
			else if (!depth && /^[ :]\//.test(name.slice(i, i + 2)))
				break;
			else if (!depth && /^[:./](?!(isra|part|cold|constprop|llvm|lto_priv|so)(\.|$)|func\d)[A-Za-z_~]/
				.test(name.slice(i, i + 12)))
				own = i + 1;
		}
		return own;
	}

	/** @type {(name: string, pixels: number) => string} */
	function fit(name, pixels) {
		const columns = Math.floor((pixels - 2 * inset) / character);
		if (columns < FEWEST_COLUMNS)
			return "";
		if (prefix(name, columns) === name)
			return name;
		const own = ownName(name);
		let rest = name.slice(own);
		for (const letter of Array.from(name.slice(0, own)).reverse()) {
			if (prefix(letter + rest, columns - 1) !== letter + rest)
				break;
			rest = letter + rest;
		}
		const lead = own ? "…" : "";
		const room = columns - lead.length;
		return lead + (prefix(rest, room) === rest ? rest : `${prefix(rest, room - 1)}…`);
	}

	/** @type {(frame: Frame, x: number, pixels: number) => void} */
	function place(frame, x, pixels) {
		const rect = find(frame.element, "rect");
		const label = fit(frame.name, pixels);
		let text = rect.nextElementSibling;
		set(rect, { x: x.toFixed(2), width: pixels.toFixed(2), rx: pixels > 3 ? 2 : 0 });
		rect.classList.toggle("wide", pixels > 3);
		if (label && !text) {
			const y = Number(rect.getAttribute("y")) + datum(plot, "baseline");
			rect.after(text = create(SVG, "text", { y }));
		}
		if (text)
			set(text, { x: (x + inset).toFixed(2) }).textContent = label;
	}

	function updateButton() {
		button.disabled = focus === whole && !input.value;
	}

	/** @param {Frame} target */
	function zoom(target) {
		focus = target.weight === whole.weight && target.parent === whole ? whole : target;
		const scale = width / focus.weight;
		focus.x = left;
		for (const frame of frames) {
			const inside = focus.index < frame.index && frame.index < focus.end;
			const under = frame.index <= focus.index && focus.index < frame.end;
			frame.element.classList.toggle("hidden", !inside && !under);
			frame.element.classList.toggle("below", under && frame !== focus);
			if (inside) {
				frame.x = (frame.parent?.x ?? 0) + frame.offset * scale;
				place(frame, frame.x, frame.weight * scale);
			} else if (under) {
				place(frame, left, width);
			}
		}
		if (cursor.element.classList.contains("hidden"))
			setCursor(focus);
		updateButton();
	}

	function search() {
		const hits = matchNames(input.value, frames.map(({ parent, name }) => (parent === whole ? "" : name)));
		const [root] = frames;
		let weight = 0;
		let counted = 0;
		for (const frame of frames) {
			const hit = hits[frame.index];
			frame.element.classList.toggle("match", hit);
			// A match that stands on another adds nothing to the share.
			if (hit && frame.index >= counted && frame.index < root.end) {
				weight += frame.weight;
				counted = frame.end;
			}
		}
		const share = `${datum(plot, "pruned") ? "≥ " : ""}${(100 * weight / root.weight).toFixed(1)}%`;
		matched.textContent = input.value ? `Matched: ${share}` : "";
		plot.classList.toggle("searching", input.value !== "");
		updateButton();
	}

	function reset() {
		input.value = "";
		search();
		zoom(whole);
	}

	/** @type {(event: Event) => Frame | undefined} */
	function frameAt(event) {
		const element = event.target instanceof Element && event.target.closest("g");
		return element ? byElement.get(element) : undefined;
	}

	/** Puts back the title that was taken so that the browser would show no tip of its own. */
	let restoreTitle = () => {};

	/** @param {Frame} [frame] */
	function describe(frame) {
		restoreTitle();
		restoreTitle = () => {};
		details.replaceChildren();
		if (!frame)
			return;
		const title = find(frame.element, "title");
		const [name, amount, more] = ["b", "div", "div"].map((tag) => create(HTML, tag));
		name.textContent = frame.name;
		amount.textContent =
			(title.textContent ?? "").slice(frame.name.length).replace(/^ \((.*)\)$/, "$1");
		more.textContent = frame.element.getAttribute("data-more");
		details.append(name, amount, more);
		title.remove();
		restoreTitle = () => frame.element.prepend(title);
	}

	/** @param {{clientX: number, clientY: number}} point */
	function follow({ clientX, clientY }) {
		const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM()?.inverse());
		const room = Math.min(height - y, window.innerHeight - clientY);
		const top = room > details.offsetHeight + 24 ? y + 20 : y - details.offsetHeight - 10;
		details.style.left = `${Math.max(0, Math.min(x + 12, left + width - details.offsetWidth))}px`;
		details.style.top = `${Math.max(0, top)}px`;
	}

	/** @type {(frame: Frame, name: string) => number} */
	const measure = (frame, name) => Number(find(frame.element, "rect").getAttribute(name));

	/** @type {(frame: Frame) => boolean} */
	const isShown = ({ element }) => !element.classList.contains("hidden");

	/** @type {(list: Frame[]) => Frame | undefined} */
	const widest = (list) => list.sort((a, b) => b.weight - a.weight)[0];

	/** @param {Frame} frame */
	function setCursor(frame) {
		cursor.element.classList.remove("cursor");
		(cursor = frame).element.classList.add("cursor");
	}

	/** @param {Frame} frame */
	function scrollTo({ element }) {
		const { top, bottom } = element.getBoundingClientRect();
		if (top < datum(toolbar, "height") || bottom > window.innerHeight)
			window.scrollBy(0, top - window.innerHeight / 2);
	}

	/** @param {Frame} [frame] */
	function moveTo(frame) {
		if (!frame || frame === whole)
			return;
		plot.classList.add("keyed");
		setCursor(frame);
		scrollTo(frame);
		describe(frame);
		const { left: clientX, top } = frame.element.getBoundingClientRect();
		follow({ clientX, clientY: top + 4 });
	}

	/**
	 * Moves to the next of the frames that are wanted, or to the previous.
	 * @type {(direction: number, wanted: (frame: Frame) => boolean) => void}
	 */
	function step(direction, wanted) {
		let index = cursor.index + direction;
		while (frames[index] && !(isShown(frames[index]) && wanted(frames[index])))
			index += direction;
		moveTo(frames[index]);
	}

	/** @type {(frame: Frame) => boolean} */
	const isMatch = ({ element }) => element.classList.contains("match");

	/** @param {KeyboardEvent} event */
	function onPlotKey(event) {
		/** @type {(frame: Frame) => boolean} */
		const inRow = ({ element }) => datum(element, "depth") === datum(cursor.element, "depth");
		const icicle = frames.length > 1 && measure(frames[1], "y") > measure(frames[0], "y");
		const toCallee = () => moveTo(widest(frames.filter((frame) => frame.parent === cursor && isShown(frame))));
		const toCaller = () => moveTo(cursor.parent);
		/** @param {Frame} frame */
		const zoomTo = (frame) => {
			zoom(frame);
			moveTo(cursor);
		};
		/** @type {Record<string, () => void>} */
		const actions = {
			ArrowLeft: () => step(-1, inRow),
			ArrowRight: () => step(1, inRow),
			ArrowUp: icicle ? toCaller : toCallee,
			ArrowDown: icicle ? toCallee : toCaller,
			Enter: () => zoomTo(cursor),
			Backspace: () => zoomTo(focus.parent ?? whole),
			n: () => step(1, isMatch),
			p: () => step(-1, isMatch),
		};
		const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
		if (action && !event.ctrlKey && !event.altKey && !event.metaKey) {
			event.preventDefault();
			action();
		}
	}

	function goToMatch() {
		const matches = frames.filter(isMatch);
		if (!matches.length)
			return;
		if (!matches.some(isShown))
			zoom(whole);
		plot.focus({ preventScroll: true });
		moveTo(widest(matches.filter(isShown)));
	}

	/** @param {KeyboardEvent} event */
	function onKey(event) {
		const wantsSearch = event.key === "/" ||
			(event.key === "f" && (event.ctrlKey || event.metaKey));
		if (event.key === "Escape") {
			reset();
			describe();
			input.blur();
		} else if (wantsSearch && event.target !== input) {
			event.preventDefault();
			input.focus();
		}
	}

	function fitWindow() {
		// Asking for the width inside the scroll bar would lay out all frames one more time.
		const room = window.innerWidth - (height > window.innerHeight ? SCROLL_BAR : 0) - 2 * left;
		const wanted = alone && datum(plot, "fluid") ? Math.max(leastWidth, room) : leastWidth;
		const controls = Math.min(CONTROLS_WIDTH, wanted);
		set(holder, { x: left + wanted - controls + 2, width: controls });
		if (wanted === width)
			return;
		width = wanted;
		set(svg, { width: width + 2 * left, viewBox: `0 0 ${width + 2 * left} ${height}` });
		zoom(focus);
	}

	function keepControlsInSight() {
		set(holder, { y: Math.max(datum(toolbar, "top"), alone ? window.scrollY + 6 : 0) });
	}

	/** The top of a tall flame is mostly air. But a warning up there must not be missed. */
	function showRoot() {
		if (measure(frames[0], "y") > window.innerHeight && !svg.querySelector(".warning"))
			window.scrollTo(0, height);
		if (focus !== whole)
			scrollTo(focus);
	}

	function followAddress() {
		/** @param {number} index */
		const nameOf = (index) => frames[index].name;
		// Beside what is gone from a differential, the root can be zoomed to as well.
		const ROOT = "~";
		keepInAddress({
			s: {
				get: () => input.value,
				set: (text) => {
					input.value = text;
					search();
				},
				gradual: true,
			},
			zoom: {
				get: () => (focus.index ? toReference(focus.index, nameOf) : ROOT),
				set: (text) => zoom(text === ROOT ? frames[0] :
					frames[fromReference(text, frames.length, nameOf) || -1] ?? whole),
			},
		});
	}

	function addControls() {
		const controls = create(HTML, "div", { id: "controls" });
		const overlay = create(SVG, "foreignObject", { id: "overlay", width: "100%", height });
		button.textContent = "Reset";
		controls.append(matched, input, button);
		holder.append(controls);
		overlay.append(details);
		svg.append(holder, overlay);
		plot.classList.add("live");
		set(plot, { tabindex: 0, role: "application", "aria-label": "Frames. Arrows move, and Enter zooms." });
		setCursor(cursor);
		updateButton();
	}

	addControls();
	keepControlsInSight();
	fitWindow();
	plot.addEventListener("click", (event) => {
		setCursor(frameAt(event) ?? cursor);
		zoom(frameAt(event) ?? focus);
	});
	plot.addEventListener("keydown", onPlotKey);
	plot.addEventListener("keyup", ({ key }) => key === "Tab" && moveTo(cursor));
	plot.addEventListener("blur", () => describe());
	plot.addEventListener("mousedown", () => plot.classList.remove("keyed"));
	plot.addEventListener("mouseover", (event) => describe(frameAt(event)));
	plot.addEventListener("mouseout", () => describe());
	svg.addEventListener("mousemove", follow);
	input.addEventListener("input", search);
	input.addEventListener("keydown", ({ key }) => key === "Enter" && goToMatch());
	button.addEventListener("click", reset);
	if (alone) {
		window.addEventListener("resize", fitWindow);
		window.addEventListener("scroll", keepControlsInSight);
		window.addEventListener("load", showRoot);
		document.addEventListener("keydown", onKey);
		followAddress();
	}
})();
