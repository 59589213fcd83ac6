// Building and updating elements. A string only ever becomes a text node or an attribute's value, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== null && value !== false) set(element, name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

// The content security policy allows a style only through the object model.
function set(element, name, value) {
  if (name === 'style') element.style.cssText = value;
  else element.setAttribute(name, value);
}

// h takes a tag with its classes, as in 'span.chip.ready', then optional attributes, then children.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  return fill(document.createElement(tag), { class: classes.filter(Boolean).join(' ') || null, ...attributes }, rest);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

// update changes only what differs, so that focus, selection and scrolling outlast a refresh.
export function update(parent, ...children) {
  const link = parent.contains(document.activeElement) && document.activeElement.getAttribute('href');
  merge(parent, fill(document.createElement('div'), {}, children));
  if (link && document.activeElement.getAttribute('href') !== link) {
    [...parent.querySelectorAll('a')].find((a) => a.getAttribute('href') === link)?.focus({ preventScroll: true });
  }
}

function merge(old, fresh) {
  const wanted = [...fresh.childNodes];
  wanted.forEach((node, i) => {
    const present = old.childNodes[i];
    if (!present) {
      old.append(node);
    } else if (present.nodeName !== node.nodeName) {
      present.replaceWith(node);
    } else if (node.nodeType === Node.TEXT_NODE) {
      if (present.data !== node.data) present.data = node.data;
    } else {
      for (const { name } of [...present.attributes]) if (!node.hasAttribute(name)) present.removeAttribute(name);
      for (const { name, value } of node.attributes) if (present.getAttribute(name) !== value) set(present, name, value);
      merge(present, node);
    }
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}
