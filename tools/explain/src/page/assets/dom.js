// Making elements. A string among the children becomes a text node, so no text is ever read as markup.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children) element.append(child);
  return element;
}

const html = (tag, attributes = {}, children = []) => filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, children = []) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces an element's children; there may be more than a call can take. */
function refill(element, children) {
  element.replaceChildren();
  return filled(element, {}, children);
}

/** The names whose condition holds. */
const classes = (conditions) => Object.keys(conditions).filter((name) => conditions[name]).join(" ");

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

const highest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);

/** Lets keys move through a sequence. `place` gives the present position, the length, and the size of a page. */
function onMovingKeys(element, place, move, keys = ["ArrowUp", "ArrowDown"]) {
  element.addEventListener("keydown", (event) => {
    const [at, length, page] = place();
    const targets = { [keys[0]]: at - 1, [keys[1]]: at + 1, PageUp: at - page, PageDown: at + page, Home: 0, End: length - 1 };
    if (!Object.hasOwn(targets, event.key) || event.altKey || length === 0) return;
    event.preventDefault();
    move(clamp(targets[event.key], 0, length - 1));
  });
}
