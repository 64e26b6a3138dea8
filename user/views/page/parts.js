// SPDX-License-Identifier: GPL-2.0
// What the page's address holds. Any of it may be damaged, or be meant for another recording.
// @ts-check
/// <reference path="../flame/address.js" />
/// <reference path="graph.js" />
/// <reference path="panels.js" />
/// <reference path="timeline.js" />

/** @type {(period?: Period) => string} */
const formatPeriod = (period) => (period ? `${Math.round(period.from)}-${Math.round(period.to)}` : "");

/**
 * Nothing, unless some of it is in the recording.
 * @type {(text: string, calls: Calls) => Period | undefined}
 */
function parsePeriod(text, { end }) {
	const [, from, to] = (/^(\d+)-(\d+)$/.exec(text) ?? []).map(Number);
	return from < to && from <= end ? { from, to: Math.min(to, Math.max(end, from + 1)) } : undefined;
}

/** @type {(focus: Focus) => Record<string, AddressPart>} */
function pickParts(focus) {
	const { funcs, calls } = focus.model;
	/** @param {number} func */
	const nameOf = (func) => funcs[func].name;
	// In another recording, a call of the same number hardly has the same start.
	/** @param {number} call */
	const reference = (call) => (call === NONE ? "" : `${call}-${calls.start[call]}`);
	return {
		pick: {
			get: () => toReference(focus.func, nameOf),
			set: (text) => focus.pick(fromReference(text, funcs.length, nameOf)),
		},
		call: {
			get: () => reference(focus.call),
			set: (text) => {
				const call = parseInt(text);
				if (call >= 0 && call < calls.size && text === reference(call) &&
					focus.model.funcOf(call).id === focus.func)
					focus.pickCall(call);
				else
					focus.pick(focus.func);
			},
		},
	};
}

/** @type {(graph: Graph) => Record<string, AddressPart>} */
function formParts(graph) {
	return Object.fromEntries(FORMS.filter((id) => !byId(id).hidden).map((id) => {
		const initial = isPressed(byId(id));
		return [id, {
			get: () => String(Number(isPressed(byId(id)))),
			set: (text) => graph.setForm(id, text === "1" || (text !== "0" && initial)),
		}];
	}));
}

/** @type {(focus: Focus, timeline: Timeline) => Record<string, AddressPart>} */
function timeParts(focus, timeline) {
	const { calls } = focus.model;
	return {
		range: {
			get: () => formatPeriod(focus.period),
			set: (text) => focus.narrow(parsePeriod(text, calls)),
		},
		time: {
			get: () => formatPeriod(timeline.period),
			set: (text) => timeline.showPeriod(parsePeriod(text, calls) ?? timeline.opening),
			gradual: true,
		},
	};
}

/**
 * A pick moves the graph and the timeline, so their own parts come after it.
 * @type {(focus: Focus, graph: Graph, timeline?: Timeline) => Record<string, AddressPart>}
 */
function addressParts(focus, graph, timeline = undefined) {
	/** @param {number} node */
	const nameOf = (node) => focus.model.funcs[graph.tree.func[node]].name;
	return {
		s: { get: () => focus.term, set: (text) => focus.search(text), gradual: true },
		...formParts(graph),
		...pickParts(focus),
		...timeline && timeParts(focus, timeline),
		zoom: {
			get: () => toReference(graph.zoomed, nameOf),
			set: (text) => graph.zoom(fromReference(text, graph.tree.size, nameOf), graph.cursor),
		},
		tab: { get: shownTab, set: showTab },
		large: {
			get: () => document.querySelector(".large")?.id.replace("-panel", "") ?? "",
			set: (text) => setLarge(document.getElementById(`${text}-panel`)),
		},
	};
}
