// Building and updating elements. A string only ever becomes a text node or an attribute's value, never markup.

export function byId(id) {
  return document.getElementById(id);
}

// h makes an element. It takes a tag with its classes, as in 'span.chip.ready', then optional attributes, then children.
// Children may be nested in arrays. One that is false, null, undefined or empty is left out.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const hasAttributes = rest[0]?.constructor === Object;
  const attributes = hasAttributes ? rest.shift() : {};
  const className = classes.filter(Boolean).join(' ');
  return fill(document.createElement(tag), { class: className || null, ...attributes }, rest);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    const isAbsent = value === undefined || value === null || value === false;
    if (!isAbsent) setAttribute(element, name, value);
  }
  const present = children.flat(Infinity).filter((child) => child || child === 0);
  element.append(...present);
  return element;
}

// The content security policy allows a style only through the object model.
function setAttribute(element, name, value) {
  if (name === 'style') {
    element.style.cssText = value;
  } else {
    element.setAttribute(name, value);
  }
}

// update changes only what differs, so that focus, selection and scrolling outlast a refresh.
export function update(parent, ...children) {
  const focusedHref = parent.contains(document.activeElement) && document.activeElement.getAttribute('href');
  mergeChildren(parent, fill(document.createElement('div'), {}, children));

  // The focus follows a row that has moved.
  if (focusedHref && document.activeElement.getAttribute('href') !== focusedHref) {
    const links = [...parent.querySelectorAll('a')];
    const moved = links.find((candidate) => candidate.getAttribute('href') === focusedHref);
    moved?.focus({ preventScroll: true });
  }
}

function mergeChildren(present, wanted) {
  const children = [...wanted.childNodes];
  for (const [index, child] of children.entries()) {
    if (index < present.childNodes.length) {
      mergeNode(present.childNodes[index], child);
    } else {
      present.append(child);
    }
  }
  while (present.childNodes.length > children.length) {
    present.lastChild.remove();
  }
}

function mergeNode(present, wanted) {
  if (present.nodeName !== wanted.nodeName) {
    present.replaceWith(wanted);
  } else if (wanted.nodeType === Node.ELEMENT_NODE) {
    mergeAttributes(present, wanted);
    mergeChildren(present, wanted);
  } else if (present.data !== wanted.data) {
    present.data = wanted.data;
  }
}

function mergeAttributes(present, wanted) {
  for (const name of present.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) present.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (present.getAttribute(name) !== value) setAttribute(present, name, value);
  }
}
