// SPDX-License-Identifier: GPL-2.0
// Which of the page's panels and tabs are shown.
// @ts-check
/// <reference path="basics.js" />

const TABS = ["functions", "calls", "merged", "matches"];

/** In the order of their keys. */
const PLACES = ["graph", "timeline", "functions", "calls", "merged", "detail", "matches"];

const shownTab = () => TABS.find((tab) => !byId(tab).hidden) ?? "";

/**
 * In place of one that the page does not have, it shows the first.
 * @param {string} wanted
 */
function showTab(wanted) {
	const shown = TABS.includes(wanted) && !byId(`${wanted}-tab`).hidden ? wanted : TABS[0];
	const changed = shown !== shownTab();
	for (const tab of TABS) {
		byId(tab).hidden = tab !== shown;
		byId(`${tab}-tab`).setAttribute("aria-selected", String(tab === shown));
	}
	if (changed)
		document.dispatchEvent(new Event("tab"));
}

/** @param {Element | null | undefined} large */
function setLarge(large) {
	for (const section of document.querySelectorAll("section")) {
		const grown = section.classList.toggle("large", section === large && !section.hidden);
		setPressed(/** @type {HTMLElement} */ (section.querySelector(".enlarge")), grown);
	}
	byId("panels").classList.toggle("enlarged", Boolean(document.querySelector(".large")));
}

/** @type {(section?: Element | null) => void} */
const enlarge = (section) => setLarge(section?.classList.contains("large") ? null : section);

/** @param {string} id */
function goTo(id) {
	const target = byId(id);
	const section = target.closest("section");
	if (section?.hidden || (TABS.includes(id) && byId(`${id}-tab`).hidden))
		return;
	if (TABS.includes(id))
		showTab(id);
	if (section && document.querySelector(".large"))
		setLarge(section);
	/** @type {HTMLElement} */ (target.querySelector(".scroller") ?? target).focus();
}
