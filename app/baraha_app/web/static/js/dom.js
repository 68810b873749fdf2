// Building elements. Text always goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

/** An element. A property named `on…` is a listener, `--…` a CSS variable, and any other an attribute. */
export function html(tag, properties = {}, ...children) {
  return fill(document.createElement(tag), properties, children);
}

export function svg(tag, properties = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

export function setChildren(node, ...children) {
  node.replaceChildren(...present(children));
}

/** A button, with the key that also presses it. */
export function button(label, properties, key) {
  return html("button", { type: "button", ...properties }, label, key && html("kbd", { "aria-hidden": "true" }, key));
}

function fill(node, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat().filter((child) => child !== false && child != null && child !== "");
