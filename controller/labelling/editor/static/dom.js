// Building the page. Strings only ever become text nodes, so tags and file names stay text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export function button(text, action, properties = {}) {
  const onclick = (event) => {
    event.stopPropagation();
    action();
  };
  return element("button", { onclick, ...properties }, text);
}

export const choices = (values, current, choose, wording = {}) =>
  values.map((value) =>
    button(wording[value] ?? value, () => choose(value), { ariaPressed: value === current }),
  );

// Leaves an unchanged part alone: a button that is replaced while pressed loses its click.
export function fill(id, ...children) {
  const [old, fresh] = [byId(id), element("div", {}, ...children)];
  if (old.innerHTML !== fresh.innerHTML) old.replaceChildren(...fresh.childNodes);
}

let toastTimer;
export function toast(text) {
  Object.assign(byId("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), 2500 + 40 * text.length);
}
