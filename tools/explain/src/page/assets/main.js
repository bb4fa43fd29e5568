// Showing a kernel, and keeping its panes, its plot and its graphs on one place of it.

const [index, ...kernelData] = document.querySelectorAll('script[type="application/json"]');
const { kernels, files: fileList } = JSON.parse(index.textContent);
const files = new Map(fileList);
const NO_ROWS = { text: [], line: [], op: [] };
const NO_VIEW = { lines: [], levels: [], assembly: NO_ROWS, vector: [], scalar: [], block: [], blocks: [], peakRow: -1 };

/** What is shown, and the source line and the op that are chosen. */
const state = { summary: null, view: NO_VIEW, file: null, block: -1, line: -1, op: -1 };

const paneOf = (id) => {
  const pane = new Pane(byId(id), (row) => choose(pane.content.line[row], pane.content.op?.[row] ?? -1, pane, row));
  return pane;
};
const [source, ir, assembly] = ["source", "ir", "assembly"].map(paneOf);
const chooseInstruction = (row) => choose(state.view.assembly.line[row], state.view.assembly.op[row], assembly, row);
const plot = new Plot(byId("plot"), chooseInstruction);
const controlFlow = new Graph(byId("cfg"), { nodeHeight: 36, mostNodes: 120 }, chooseBlock);
const dag = new Graph(byId("dag"), { nodeHeight: 22, mostNodes: 48 }, chooseNode);

const dagLevel = () => state.view.levels.find((level) => level.name === "dag") ?? NO_ROWS;

/** The first instruction of a source line that the IR has too, as a wait is not. */
function firstOpOf(wanted) {
  const { assembly: { line, op }, levels } = state.view;
  const known = new Set(levels.at(-1)?.op);
  return op.find((it, row) => line[row] === wanted && known.has(it)) ?? -1;
}

/** If the choice was made in a pane, that keeps its row. */
function choose(line, op, from = null, row = -1) {
  if (op < 0 && line >= 0) op = firstOpOf(line);
  Object.assign(state, { line, op });
  if (line >= 0) showFile(state.view.lines[line][0]);
  for (const pane of [source, ir, assembly]) pane.link(line, op, pane === from ? row : -1);
  if (assembly.chosen < 0) return;
  plot.point(assembly.chosen);
  if (from !== controlFlow && from !== dag) showBlock(state.view.block[assembly.chosen]);
}

function chooseBlock(position) {
  const row = state.view.block.indexOf(position);
  if (row >= 0) chooseInstruction(row);
  showBlock(position);
}

function chooseNode(position) {
  const row = state.view.blocks[state.block].nodes[position];
  choose(dagLevel().line[row], dagLevel().op[row], dag);
  dag.choose(position);
}

/** A place is a file and a line, or an offset in the code. */
function goTo({ file, line, location }) {
  const { lines, assembly: rows } = state.view;
  if (file !== null) {
    showFile(file);
    choose(lines.findIndex((it) => it[0] === file && it[1] === line), -1, source, line - 1);
    return;
  }
  const row = rows.text.findIndex((text) => `+0x${text.trimStart().split(" ")[0]}` === location);
  if (row >= 0) chooseInstruction(row);
}

function showBlock(position) {
  const block = state.view.blocks[position];
  if (position !== state.block) showDag(dag, block, dagLevel().text);
  state.block = position;
  byId("dag-title").textContent = `DAG of ^bb${position}${block.nodes.length ? "" : ": none, since the allocator added this block"}`;
  controlFlow.choose(position);
  const nodeOf = (field, wanted) => (wanted < 0 ? -1 : block.nodes.findIndex((row) => dagLevel()[field][row] === wanted));
  const exact = nodeOf("op", state.op);
  dag.choose(exact >= 0 ? exact : nodeOf("line", state.line));
}

function showFile(name) {
  if (name === state.file) return;
  state.file = byId("file").value = name;
  const own = state.view.lines.flatMap(([file, number], line) => (file === name ? [[number, line]] : []));
  const text = files.get(name) ?? ["This file's text is not at hand."];
  const [line, margin] = [text.map(() => -1), text.map(() => 0)];
  if (files.has(name)) {
    for (const [number, position] of own) if (number <= text.length) line[number - 1] = position;
    for (const [file, number, registers] of state.summary.held) if (file === name) margin[number - 1] += registers;
  }
  source.show({ text, line, margin, isNumbered: files.has(name) });
}

function showLevel() {
  ir.show(state.view.levels[byId("level").selectedIndex] ?? NO_ROWS);
  ir.link(state.line, state.op);
}

function showKernel(position) {
  const { summary, view: ownView } = JSON.parse(kernelData[position].textContent);
  const view = ownView ?? NO_VIEW;
  Object.assign(state, { summary, view, file: null, block: -1, line: -1, op: -1 });
  const names = [...new Set(view.lines.map(([file]) => file))];
  refill(byId("file"), names.map((name) => html("option", { value: name }, [name])));
  refill(byId("level"), view.levels.map((level) => html("option", {}, [level.name]))).selectedIndex = view.levels.length - 1;
  const sizes = { source: names.length, ir: view.levels.length, dag: dagLevel().text.length };
  for (const id of ["plot", "assembly", "cfg"]) sizes[id] = view.blocks.length;
  for (const [id, size] of Object.entries(sizes)) byId(id).closest("section").hidden = !size;
  byId("scalar-key").hidden = !view.scalar.length;

  showSummary(summary, goTo);
  plot.show(view, summary);
  showControlFlow(controlFlow, view.blocks);
  assembly.show({ ...view.assembly, margin: view.assembly.text.map((text, row) => (text.endsWith(":") ? 0 : view.vector[row])) });
  showLevel();
  if (names.length) showFile(names[0]);
  if (view.blocks.length) chooseInstruction(view.peakRow);
}

const kernelLabel = ({ name, vgprs, waves }) => `${name}: ${vgprs} registers${waves === null ? "" : `, occupancy ${waves}`}`;
refill(byId("kernel"), kernels.map((kernel) => html("option", {}, [kernelLabel(kernel)]))).hidden = kernels.length < 2;
byId("kernel").addEventListener("change", (event) => showKernel(event.target.selectedIndex));
byId("level").addEventListener("change", showLevel);
byId("file").addEventListener("change", (event) => (showFile(event.target.value), source.link(state.line, -1)));
byId("to-peak").addEventListener("click", () => chooseInstruction(state.view.peakRow));
byId("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
});
if (kernels.length) showKernel(0);
