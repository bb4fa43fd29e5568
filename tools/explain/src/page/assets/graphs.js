// The control-flow graph and a block's DAG.

const CHARACTER_WIDTH = 7.3;

class Graph {
  /**
   * A graph of more than `mostNodes` is drawn a part at a time, around the chosen node.
   * `onChoose` is told the position of the node that the user chooses.
   */
  constructor(element, { nodeHeight, mostNodes }, onChoose) {
    Object.assign(this, { element, nodeHeight, mostNodes, onChoose, nodes: [], chosen: -1 });
    onMovingKeys(element, () => [this.chosen, this.nodes.length, this.mostNodes], onChoose);
  }

  /** A node has `labels`, a `kind` and a `title`; an edge is `[from, to, kind]`. */
  show(nodes, edges) {
    Object.assign(this, { nodes, edges, first: -1, chosen: -1, shapes: [] });
    this.element.replaceChildren();
  }

  /** With -1, no node is chosen. */
  choose(position) {
    if (!this.nodes.length) return;
    if (this.first < 0 || (position >= 0 && !this.shapes[position - this.first])) {
      this.draw(clamp(position - this.mostNodes / 2, 0, Math.max(0, this.nodes.length - this.mostNodes)));
    }
    this.shapes[this.chosen - this.first]?.classList.remove("chosen");
    this.shapes[position - this.first]?.classList.add("chosen");
    this.chosen = position;
    for (const [arrow, from, to] of this.arrows) arrow.classList.toggle("near", from === position || to === position);
    const { element } = this;
    const { x, y } = this.nodes[Math.max(position, this.first)];
    const [across, down] = [x - element.scrollLeft, y - element.scrollTop];
    if (across < 40 || across > element.clientWidth - 40 || down < 0 || down > element.clientHeight - 60) {
      element.scrollTo(x - element.clientWidth / 2, y - element.clientHeight / 2);
    }
  }

  draw(first) {
    const nodes = this.nodes.slice(first, first + this.mostNodes);
    const isDrawn = (position) => position >= first && position < first + nodes.length;
    const edges = this.edges.filter(([from, to]) => isDrawn(from) && isDrawn(to));
    for (const node of nodes) node.width = 14 + CHARACTER_WIDTH * highest(node.labels.map((label) => label.length));
    const { routes, width, height } = layOut(nodes, edges.map(([from, to]) => [from - first, to - first]), this.nodeHeight);
    this.first = first;
    this.shapes = nodes.map((node, at) => {
      const shape = svg("g", { class: `node ${node.kind}`, transform: `translate(${node.x} ${node.y})` }, [
        svg("title", {}, [node.title]),
        svg("rect", { x: -node.width / 2, width: node.width, height: this.nodeHeight, rx: 5 }),
        ...node.labels.map((label, line) => svg("text", { y: 15 + 14 * line }, [label])),
      ]);
      shape.addEventListener("click", () => this.onChoose(first + at));
      return shape;
    });
    const arrows = routes.map((route, at) => this.arrow(route, edges[at][2]));
    this.arrows = arrows.map((arrow, at) => [arrow, ...edges[at]]);
    refill(this.element, [...this.pager(first, nodes.length), svg("svg", { width, height }, [...arrows, ...this.shapes])]);
  }

  pager(first, count) {
    if (count === this.nodes.length) return [];
    const button = (label, position) => {
      const element = html("button", { type: "button" }, [label]);
      element.disabled = position < 0 || position >= this.nodes.length;
      element.addEventListener("click", () => (this.onChoose(position), this.element.focus()));
      return element;
    };
    const words = `${first + 1} to ${first + count} of ${this.nodes.length} `;
    return [html("p", { class: "pager quiet" }, [words, button("Earlier", first - 1), " ", button("Later", first + count)])];
  }

  arrow(route, kind) {
    const [from, to, height] = [route[0], route.at(-1), this.nodeHeight];
    const group = (line, head) => svg("g", { class: `edge ${kind}` }, [svg("path", { class: "line", d: line }), svg("path", { class: "head", d: head })]);
    if (from === to) {
      const [x, y] = [from.x + from.width / 2, from.y + height / 2];
      return group(`M${x} ${y + 9}c24 12 24 -30 4 -19`, `M${x} ${y - 8}l5 -7l3 7z`);
    }
    // Edges leave and arrive on the side that they go to, and those that go up keep apart from those that go down.
    const down = to.rank > from.rank ? 1 : -1;
    const port = (node, other) =>
      node.x + clamp((other.x - node.x) / 4 + (down < 0 ? 24 : 0) + (kind === "chain" ? 8 : 0), -node.width / 2 + 6, node.width / 2 - 6);
    let [x, y] = [port(from, route[1]), from.y + (down > 0 ? height : 0)];
    let line = `M${x} ${y}`;
    for (const slot of route.slice(1)) {
      const [nextX, nextY] = [slot === to ? port(to, route.at(-2)) : slot.x, y + down * (LAYER_GAP - (slot === to ? 6 : 0))];
      line += `C${x} ${(y + nextY) / 2} ${nextX} ${(y + nextY) / 2} ${nextX} ${nextY}${slot === to ? "" : `v${down * height}`}`;
      [x, y] = [nextX, slot === to ? nextY : nextY + down * height];
    }
    return group(line, `M${x - 3.5} ${y}h7l-3.5 ${down * 6}z`);
  }
}

function showControlFlow(graph, blocks) {
  const node = ({ divergent, masked, instructions, peak, depth }, position) => ({
    labels: [`^bb${position}`, `${instructions} op${instructions === 1 ? "" : "s"}, ${peak} live`],
    kind: classes({ divergent, masked }),
    title: [`loop depth ${depth}`, divergent && "ends in a divergent branch", masked && "some lanes may be off"].filter(Boolean).join("; "),
  });
  const edges = (block, from) => block.successors.map((to) => [from, to, classes({ divergent: block.divergent })]);
  graph.show(blocks.map(node), blocks.flatMap(edges));
}

/** `rows` are the text of the IR at the dag level. */
function showDag(graph, block, rows) {
  const node = (row) => {
    const [, result = "", name = "?"] = rows[row].match(/^\s*(?:(%\d+)[^=]*= )?"?\w+\.([\w.]+)/) ?? [];
    return { labels: [`${result} ${name}`.trim()], kind: "", title: rows[row].trim() };
  };
  graph.show(block.nodes.map(node), block.edges);
}
