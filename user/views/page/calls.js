// SPDX-License-Identifier: GPL-2.0
// The lists of single calls with their values: the call tree, and the calls that a search finds.
// @ts-check
/// <reference path="traced.js" />
/// <reference path="trees.js" />

/** The arguments and the result in `(name="a) = b") = 0 {size=1}`, and then the rest. */
const CALL_VALUES = /^(\((?:"(?:\\.|[^"\\])*"|[^"])*?\))( = [^ ]*)(.*)$/;

/** @type {(model: Model, focus: Focus, call: number) => Content[]} */
function callLabel(model, focus, call) {
	const { calls, tree } = model;
	const ending = OUTCOMES[calls.outcome(call)];
	const values = calls.values(call);
	const [, args = values, result = "", rest = ""] = CALL_VALUES.exec(values) ?? [];
	// Where room is short, the arguments give way before the result does.
	return [
		chip(tree.color[calls.node[call]]),
		focus.label(model.funcOf(call)),
		make("span", "values long", args),
		make("span", "values", result),
		make("span", "values long", rest),
		ending && make("span", "warning", `  ${ending}`),
	];
}

/** @type {(model: Model) => Column[]} */
function callColumns({ calls }) {
	/** @type {(title: string, width: number, text: (call: number) => string) => Column} */
	const column = (title, width, text) =>
		({ title, width, style: "number", cell: (item) => (item < calls.size ? text(item) : "") });
	/** @param {number} ns */
	const time = (ns) => (ns ? formatTime(ns) : "");
	return [
		column("Duration", 92, (call) => time(calls.duration[call])),
		column("Off the CPU", 92, (call) => time(calls.offCpu[call])),
		...calls.lanes.some(({ intruders }) => intruders.length) ?
			[column("Interrupts", 92, (call) => time(calls.interrupted(call)))] : [],
		column("Start", 120, (call) => formatInstant(calls.start[call], 1)),
		column("CPU", 46, (call) => String(calls.cpu(call))),
	];
}

/**
 * Its items are the calls, and after them the lanes.
 * @type {(model: Model, focus: Focus) => TreeView}
 */
function callTree(model, focus) {
	const { calls } = model;
	const { size, lanes } = calls;
	/** @param {number} item */
	const topRow = (item) => lanes[item - size].rows[0];
	/** @type {TreeSource} */
	const source = {
		size: size + lanes.length,
		roots: range(size, lanes.length),
		childCount: (item) => (item < size ? calls.calleeCount[item] : topRow(item).to - topRow(item).from),
		children: (item) =>
			range(item < size ? calls.firstCallee[item] : topRow(item).from, source.childCount(item)),
		parent: (item) =>
			(item >= size ? NONE : calls.parent[item] < 0 ? size + calls.rowOf(item).lane : calls.parent[item]),
		label: (item) => (item < size ? callLabel(model, focus, item) : [
			make("b", "", lanes[item - size].name),
			make("span", "dim", ` ${lanes[item - size].detail}`),
		]),
		isPicked: (item) => (focus.call !== NONE ? item === focus.call :
			item < size && model.funcOf(item).id === focus.func),
		pick: (item) => (item < size ? focus.pickCall(item, view) : view.setOpen(item, !view.open[item])),
	};
	const view = new TreeView(byId("calls"), source, callColumns(model));
	const [traced = lanes[0]] = tracedLanes(model);
	view.open[size + lanes.indexOf(traced)] = 1;
	view.refresh();
	if (traced !== lanes[0])
		view.list.reveal(size + lanes.indexOf(traced));
	focus.follow((change, from) => {
		if (change === "pick" && from !== view && focus.calls.length) {
			if (focus.call !== NONE)
				view.reveal(focus.call);
			else if (!view.list.stayAt(source.isPicked))
				view.reveal(focus.example());
		}
		view.list.view.redraw();
	});
	return view;
}

/**
 * The calls that match, in order of time. There may be millions, so they are sorted only once they
 * are to be seen.
 * @type {(model: Model, focus: Focus) => List}
 */
function matchList(model, focus) {
	const { calls } = model;
	/** @type {Column[]} */
	const columns = [
		{ title: "Function", style: "name", cell: (call) => callLabel(model, focus, call) },
		{ title: "Thread", style: "dim", width: 130,
			cell: (call) => `${calls.laneOf(call).name} ${calls.laneOf(call).detail}` },
		...callColumns(model).filter(({ title }) => ["Duration", "Start"].includes(title)),
	];
	/** @type {List} */
	const list = new List(byId("matches"), columns, {
		isPicked: (call) => call === focus.call,
		pick: (call) => focus.pickCall(call, list),
		empty: () => (focus.matches?.funcs.includes(true) ? "The functions that match were not hooked." :
			focus.describeNoMatch()),
	});
	let picked = NONE;
	/** @type {Matches | undefined} */
	let listed;
	const update = () => {
		if (byId("matches").hidden)
			return;
		if (listed !== focus.matches) {
			listed = focus.matches;
			list.setItems(new Int32Array(listed?.calls ?? []).sort((a, b) => calls.start[a] - calls.start[b] || a - b));
			list.moveTo(0);
		}
		if (picked !== focus.call)
			list.reveal(picked = focus.call);
		list.view.redraw();
	};
	document.addEventListener("tab", update);
	focus.follow(update);
	return list;
}
