// Building the page. Text only ever becomes a text node, never markup.

const byId = (id) => document.getElementById(id);

const nodesOf = (children) => children
  .flat(Infinity)
  .filter((child) => child instanceof Node || (typeof child === "string" && child !== ""))
  .map((child) => (child instanceof Node ? child : document.createTextNode(child)));

function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...nodesOf(children));
  return element;
}

// Children that are neither nodes nor text are left out, so `condition && child` works.
const el = (tag, attributes, ...children) => furnish(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// show changes only what differs, so that a live update keeps focus and selection.
function show(parent, ...children) {
  const wanted = nodesOf(children);
  wanted.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (!(old instanceof Element) || old.nodeName !== node.nodeName) old.replaceWith(node);
    else {
      for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of node.attributes) old.setAttribute(name, value);
      show(old, [...node.childNodes]);
    }
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}
