// The verdict, and the tables of values, passes and branches.

/** The longest bar, in pixels. */
const BAR_WIDTH = 56;

const cell = (kind, content) => html("td", { class: kind }, [content ?? ""]);

const bar = (share) => cell("", html("div", { class: "bar", style: `width: ${share * BAR_WIDTH}px` }));

/** A row that leads to its place in the code. */
function placeRow(place, cells, goTo) {
  const row = html("tr", { tabindex: 0, title: place.source ?? place.location }, cells);
  row.addEventListener("click", () => goTo(place));
  row.addEventListener("keydown", (event) => event.key === "Enter" && goTo(place));
  return row;
}

function valueRows(rows, goTo) {
  const cells = (row) => [
    cell("numeric", row.registers),
    bar(row.registers / rows[0].registers),
    cell("code", row.name),
    cell("code", row.place),
    cell("wraps", row.remark),
  ];
  return rows.map((row) => placeRow(row, cells(row), goTo));
}

function passRows({ passes, steepest }) {
  const counts = (stage) => [stage.vector_pressure, stage.scalar_pressure, stage.instructions, stage.branches];
  const most = highest(passes.map((stage) => stage.vector_pressure));
  const rows = passes.flatMap((stage, at) => {
    if (at > 0 && counts(stage).join() === counts(passes[at - 1]).join()) return [];
    const [vector, ...others] = counts(stage).map((count) => cell("numeric", count));
    const share = stage.vector_pressure ? bar(stage.vector_pressure / most) : cell("");
    return [html("tr", { class: classes({ steepest: at === steepest }) }, [cell("code", stage.pass), vector, share, ...others])];
  });
  const titles = ["Pass", "Vector", "", "Scalar", "Instructions", "Branches"];
  return [html("tr", {}, titles.map((title, at) => html("th", { class: classes({ numeric: at > 0 }) }, [title]))), ...rows];
}

function branchRows(branches, goTo) {
  const cells = ({ location, count, divergent, chain }) => [
    cell("code", location.split("/").at(-1) + (count > 1 ? ` ×${count}` : "")),
    cell(classes({ divergent }), divergent ? "divergent" : "uniform"),
    cell("wraps", chain.replaceAll(" <- ", " ← ")),
  ];
  return branches.map((branch) => placeRow(branch, cells(branch), goTo));
}

function showSummary(summary, goTo) {
  document.title = `${summary.name} - waveloom explain`;
  for (const id of ["name", "verdict", "headline", "roles", "balance"]) byId(id).textContent = summary[id];
  byId("verdict").className = classes({ "held-back": summary.isHeldBack });
  byId("figures").textContent = summary.figures.map((line) => line.replace(/\.?$/, ".")).join(" ");
  byId("scalar-headline").textContent = summary.scalarHeadline;
  const tried = summary.tried.length ? [html("li", { class: "quiet" }, [`No wave is gained by ${summary.tried.join(", ")}`])] : [];
  refill(byId("advice"), [...summary.advice.map(([text, spills]) => html("li", { class: classes({ free: spills === 0 }) }, [text])), ...tried]);
  const tables = {
    values: [summary.rows, valueRows(summary.rows, goTo)],
    scalars: [summary.scalarRows ?? [], valueRows(summary.scalarRows ?? [], goTo)],
    passes: [summary.passes, passRows(summary)],
    branches: [summary.branches, branchRows(summary.branches, goTo)],
  };
  for (const [id, [items, rows]] of Object.entries(tables)) refill(byId(id), rows).closest("section").hidden = !items.length;
}
