// SPDX-License-Identifier: GPL-2.0
// Puts the page together: its heading, its panels and its keys.
// @ts-check
/// <reference path="calls.js" />
/// <reference path="detail.js" />
/// <reference path="parts.js" />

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

/** @param {Focus} focus */
function showSearch(focus) {
	const { term, matches, model } = focus;
	const search = /** @type {HTMLInputElement} */ (byId("search"));
	if (search.value !== term)
		search.value = term;
	byId("matched").textContent = focus.describeMatches();
	byId("matches-tab").textContent = `Matching calls (${formatCount(matches?.calls.length ?? 0)})`;
	byId("matches-tab").hidden = !matches || !model.timed;
	showTab(shownTab());
}

/** @param {Focus} focus */
function addControls(focus) {
	const search = /** @type {HTMLInputElement} */ (byId("search"));
	const help = /** @type {HTMLDialogElement} */ (byId("keys"));
	const reset = () => {
		search.blur();
		focus.reset();
	};
	search.addEventListener("input", () => focus.search(search.value));
	search.addEventListener("keydown", ({ key }) => key === "Enter" &&
		goTo(focus.model.timed && focus.matches?.namesOnly === false ? "matches" : "functions"));
	focus.follow((change) => change === "pick" || showSearch(focus));
	byId("reset").addEventListener("click", reset);
	byId("theme").addEventListener("click", toggleTheme);
	byId("help").addEventListener("click", () => help.showModal());
	for (const tab of TABS)
		byId(`${tab}-tab`).addEventListener("click", () => showTab(tab));
	for (const button of document.querySelectorAll(".enlarge"))
		button.addEventListener("click", () => enlarge(button.closest("section")));
	onKeys(document.body, {
		...Object.fromEntries(PLACES.map((id, i) => [i + 1, () => goTo(id)])),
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
	byId("search").setAttribute("placeholder", model.timed ? "Function, value or thread  /" : "Search  /");
	showTab("functions");
	document.querySelector("main")?.removeAttribute("hidden");
	const graph = new Graph(model, focus);
	new FunctionTable(model, focus);
	new Detail(model, focus);
	mergedTree(model, focus);
	const timeline = spread ? new Timeline(model, focus) : undefined;
	if (model.timed) {
		callTree(model, focus);
		matchList(model, focus);
	}
	addControls(focus);
	explainEllipses();
	keepInAddress(addressParts(focus, graph, timeline));
	document.body.dataset.ready = "";
}

start().catch((error) => {
	document.body.append(make("p", "failure", `This page could not be shown: ${error}. ` +
		"It needs an undamaged file, and a browser from 2024 or later."));
	throw error;
});
