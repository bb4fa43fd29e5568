// A layered drawing of a directed graph, after Sugiyama: ranks, an order within each, and then positions.

const LAYER_GAP = 26;
const NODE_GAP = 14;
const LANE_GAP = 7;
const SWEEPS = 4;

/**
 * `nodes` have a `width`, and come in an order that most edges follow. `edges` are `[from, to]`; one that goes against
 * that order is drawn upward. It sets each node's centre `x` and top `y`, and gives each edge's points and the size.
 */
function layOut(nodes, edges, height) {
  const downward = edges.map(([from, to]) => [Math.min(from, to), Math.max(from, to)]);
  rankNodes(nodes, downward.filter(([from, to]) => from !== to));

  // An edge passes through a narrow slot in each layer between its ends.
  const layers = Array.from({ length: highest(nodes.map((node) => node.rank)) + 1 }, () => []);
  const place = (slot) => (layers[slot.rank].push(Object.assign(slot, { above: [], below: [] })), slot);
  const join = (upper, lower) => (upper.below.push(lower), lower.above.push(upper));
  nodes.forEach(place);
  const routes = downward.map(([from, to], index) => {
    const route = [nodes[from]];
    for (let rank = nodes[from].rank + 1; rank < nodes[to].rank; rank++) route.push(place({ rank, width: 0 }));
    route.push(nodes[to]);
    if (from !== to) route.slice(1).forEach((slot, at) => join(route[at], slot));
    return edges[index][0] < edges[index][1] ? route : route.reverse();
  });

  layers.forEach((layer) => spread(layer, layer.map(() => 0)));
  for (let sweep = 0; sweep <= 2 * SWEEPS; sweep++) {
    const [side, sequence] = sweep % 2 ? ["below", layers.toReversed()] : ["above", layers];
    for (const layer of sequence) {
      for (const slot of layer) slot.wish = slot[side].length ? slot[side].reduce((sum, it) => sum + it.x, 0) / slot[side].length : slot.x;
      layer.sort((first, second) => first.wish - second.wish);
      spread(layer, layer.map((slot) => slot.wish));
    }
  }

  const slots = layers.flat();
  const left = slots.reduce((least, slot) => Math.min(least, slot.x - slot.width / 2), 0) - LAYER_GAP;
  for (const slot of slots) Object.assign(slot, { x: slot.x - left, y: NODE_GAP + slot.rank * (height + LAYER_GAP) });
  const width = highest(slots.map((slot) => slot.x + slot.width / 2)) + LAYER_GAP;
  return { routes, width, height: layers.length * (height + LAYER_GAP) };
}

/** Each node goes below all that lead to it. One with no such node then moves down to its first use. */
function rankNodes(nodes, edges) {
  const sorted = edges.toSorted((first, second) => first[0] - second[0]);
  for (const node of nodes) Object.assign(node, { rank: 0, lowest: Infinity });
  for (const [from, to] of sorted) nodes[to].rank = Math.max(nodes[to].rank, nodes[from].rank + 1);
  for (const [from, to] of sorted) nodes[from].lowest = Math.min(nodes[from].lowest, nodes[to].rank - 1);
  for (const node of nodes) if (node.rank === 0 && node.lowest < Infinity) node.rank = node.lowest;
}

/** Keeps a layer's order, and puts its slots as near their wishes as they fit: those that collide move as one. */
function spread(layer, wishes) {
  const offsets = [];
  const runs = [];
  layer.forEach((slot, at) => {
    const before = layer[at - 1];
    offsets.push(before ? offsets[at - 1] + (before.width + slot.width) / 2 + (before.width || slot.width ? NODE_GAP : LANE_GAP) : 0);
    const run = { sum: wishes[at] - offsets[at], count: 1 };
    while (runs.length && runs.at(-1).sum / runs.at(-1).count > run.sum / run.count) {
      const { sum, count } = runs.pop();
      run.sum += sum;
      run.count += count;
    }
    runs.push(run);
  });
  let at = 0;
  for (const { sum, count } of runs) for (const end = at + count; at < end; at++) layer[at].x = sum / count + offsets[at];
}
