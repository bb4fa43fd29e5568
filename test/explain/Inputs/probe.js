// Runs after the page's own scripts, knows only its elements, and replaces it by a line for each thing seen.
{
  const lines = [];
  let errors = 0;
  addEventListener("error", () => errors++);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const one = (selector) => document.querySelector(selector);
  const chosen = (pane) => one(`#${pane} .chosen`).lastChild.textContent.trim();
  const click = (element) => element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  const press = (id, key) => one(`#${id}`).dispatchEvent(new KeyboardEvent("keydown", { key }));
  const row = (pane, start) => all(`#${pane} .row`).find((it) => start.test(it.lastChild.textContent));
  const select = (id, position) => {
    one(`#${id}`).selectedIndex = position;
    one(`#${id}`).dispatchEvent(new Event("change"));
  };

  lines.push(`kernels: ${all("#kernel option").length}`, `name: ${one("h1").textContent}`);
  click(row("source", /^ *%square/));
  lines.push(`elements from the input: ${all("img").length}`, `requests: ${performance.getEntriesByType("resource").length}`);
  for (const pane of ["source", "ir", "assembly"]) lines.push(`clicked ${pane}: ${chosen(pane)}`);
  lines.push(`clicked node: ${chosen("dag")}`);
  select("level", 0);
  lines.push(`at cfg: ${chosen("ir")}`);
  click(row("assembly", /global_store/));
  lines.push(`from assembly: ${chosen("source")}`);
  press("source", "ArrowUp");
  lines.push(`by key: ${/v_mul_f32/.test(chosen("assembly")) && chosen("source")}`);

  lines.push(`divergent blocks: ${all("#cfg .node.divergent").length}, in a region: ${all("#cfg .node.masked").length}`);
  const kinds = new Set();
  for (const block of all("#cfg .node")) {
    click(block);
    for (const edge of all("#dag .edge")) kinds.add(edge.classList[1]);
  }
  lines.push(`edges: ${[...kinds].sort().join(" ")}`, `plotted: ${one("#plot .vector").getBBox().height > 0}`);
  const colour = () => getComputedStyle(document.body).backgroundColor;
  const before = colour();
  click(one("#theme"));
  lines.push(`themes differ: ${colour() !== before}`);
  select("kernel", 1);
  lines.push(`second kernel: ${one("h1").textContent}`, `errors: ${errors}`);

  // The text of a script is dumped as it is, where any other element's would be escaped.
  const out = Object.assign(document.createElement("script"), { type: "text/plain", textContent: `\n${lines.join("\n")}\n` });
  document.documentElement.replaceChildren(out);
}
