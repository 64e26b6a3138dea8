// SPDX-License-Identifier: GPL-2.0
// Puts the page together: its heading, its panels and its keys.
// @ts-check
/// <reference path="graph.js" />
/// <reference path="timeline.js" />
/// <reference path="trees.js" />
/// <reference path="detail.js" />

const TABS = ["functions", "calls", "merged"];

/** @param {boolean} dark */
function setTheme(dark) {
	document.documentElement.dataset.theme = dark ? "dark" : "light";
	document.dispatchEvent(new Event("theme"));
}

function toggleTheme() {
	setTheme(document.documentElement.dataset.theme !== "dark");
}

function followSystemTheme() {
	const system = matchMedia("(prefers-color-scheme: dark)");
	system.addEventListener("change", () => setTheme(system.matches));
	setTheme(system.matches);
}

/** @param {Model} model */
function showHeading({ facts, calls }) {
	const notes = [...facts.notes];
	if (facts.dropped && calls.size)
		notes.push({ warning: true, text: "The timeline, the call tree and the durations hold only the " +
			`first ${formatCount(calls.size)} of ${formatCount(calls.size + facts.dropped)}.` });
	if (facts.cut)
		notes.push({ warning: false, text: "Widths and totals count only the time in that range; " +
			"single calls are shown whole." });
	if (facts.differential && calls.size)
		notes.push({ warning: false, text: "The timeline and the single calls are those after." });
	byId("title").textContent = facts.title;
	byId("subtitle").textContent = facts.subtitle;
	byId("notes").append(...notes.map(({ text, warning }) => make("p", warning ? "warning" : "", text)));
}

/** @param {string} shown */
function showTab(shown) {
	for (const tab of TABS) {
		byId(tab).hidden = tab !== shown;
		byId(`${tab}-tab`).setAttribute("aria-selected", String(tab === shown));
	}
}

/** @param {Element | null | undefined} large */
function enlarge(large) {
	const grow = Boolean(large && !large.classList.contains("large"));
	byId("panels").classList.toggle("enlarged", grow);
	for (const section of document.querySelectorAll("section")) {
		section.classList.toggle("large", section === large && grow);
		setPressed(/** @type {HTMLElement} */ (section.querySelector(".enlarge")), section === large && grow);
	}
}

/** @param {string} id */
function goTo(id) {
	const target = byId(id);
	const section = target.closest("section");
	if (section?.hidden || (TABS.includes(id) && byId(`${id}-tab`).hidden))
		return;
	if (TABS.includes(id))
		showTab(id);
	if (section && document.querySelector(".large") && !section.classList.contains("large"))
		enlarge(section);
	/** @type {HTMLElement} */ (target.querySelector(".scroller") ?? target).focus();
}

/** @param {Focus} focus */
function addControls(focus) {
	const search = /** @type {HTMLInputElement} */ (byId("search"));
	const help = /** @type {HTMLDialogElement} */ (byId("keys"));
	const reset = () => {
		search.value = "";
		search.blur();
		focus.reset();
	};
	search.addEventListener("input", () => focus.search(search.value));
	search.addEventListener("keydown", ({ key }) => key === "Enter" && goTo("functions"));
	focus.follow((change) => {
		if (change !== "pick")
			byId("matched").textContent = focus.matches ?
				`Matched${focus.before ? " before" : ""}: ${formatShare(focus.matchedShare())}` : "";
	});
	byId("reset").addEventListener("click", reset);
	byId("theme").addEventListener("click", toggleTheme);
	byId("help").addEventListener("click", () => help.showModal());
	for (const tab of TABS)
		byId(`${tab}-tab`).addEventListener("click", () => showTab(tab));
	for (const button of document.querySelectorAll(".enlarge"))
		button.addEventListener("click", () => enlarge(button.closest("section")));
	onKeys(document.body, {
		...Object.fromEntries(["graph", "timeline", ...TABS, "detail"].map((id, i) => [i + 1, () => goTo(id)])),
		"/": () => search.select(),
		"?": () => help.open || help.showModal(),
		"t": toggleTheme,
		"m": () => enlarge(document.activeElement?.closest("section") ?? document.querySelector(".large")),
		"Escape": () => (help.open ? help.close() : reset()),
	});
}

async function start() {
	followSystemTheme();
	const model = await loadModel();
	const focus = new Focus(model);
	const { calls } = model;
	// Samples that were summed before they were written all bear one time.
	const spread = model.timed || calls.start.some((time) => time !== calls.start[0]);
	showHeading(model);
	byId("timeline-panel").hidden = !spread;
	byId("calls-tab").hidden = !model.timed;
	showTab("functions");
	document.querySelector("main")?.removeAttribute("hidden");
	new Graph(model, focus);
	new FunctionTable(model, focus);
	new Detail(model, focus);
	mergedTree(model, focus);
	if (spread)
		new Timeline(model, focus);
	if (model.timed)
		callTree(model, focus);
	addControls(focus);
	document.body.dataset.ready = "";
}

start().catch((error) => {
	document.body.append(make("p", "failure", `This page could not be shown: ${error}. ` +
		"It needs an undamaged file, and a browser from 2024 or later."));
	throw error;
});
