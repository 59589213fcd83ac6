// The small pieces that several views share.

import { h } from './dom.js';
import { link } from './links.js';
import { number, sentence } from './words.js';

// A workload's states, from the worst. Each is also a CSS class that sets a colour.
export const states = ['stuck', 'unknown', 'waiting', 'ready', 'idle', 'unplaced'];

// path is an object's name, after its namespace. A line may break between the two.
export function path({ namespace, name }) {
  return [namespace && [h('span.dim', `${namespace}/`), h('wbr')], name];
}

export function badge(state, text = sentence(state)) {
  return h(`span.badge.${state}`, text);
}

export function heading(title, subtitle, aside) {
  const titles = h('div', h('h1', title), h('p.dim', subtitle));
  return h('header.heading', titles, aside);
}

export function card(title, aside, ...body) {
  return h('section.card', h('header', h('h2', title), aside), body);
}

export function empty(title, text) {
  return h('div.empty', h('strong', title), text && h('p', text));
}

export function emptyCard(title, text) {
  return h('div.card', empty(title, text));
}

export function noMatch() {
  return emptyCard('Nothing matches', 'Every word that you search for must occur.');
}

// slot keeps the place of something that comes and goes, so that a refresh does not redraw all that follows it.
export function slot(content) {
  return h('div.slot', content);
}

export function bar(part = 0, whole = 0, tone = '') {
  const percent = whole > 0 ? Math.min(100, (100 * part) / whole) : 0;
  const filled = h('span', { style: `width: ${percent.toFixed(1)}%` });
  return h(`span.bar.${tone}`, { 'aria-hidden': 'true' }, filled);
}

// table takes a class, by which the styles lay its rows out on a narrow screen.
export function table(className, headings, rows) {
  const cells = headings.map((text) => h('th', { scope: 'col' }, text));
  return h(`table.${className}`, h('thead', h('tr', cells)), h('tbody', rows));
}

// withCode shows what a message has in backticks as a command.
export function withCode(text) {
  return text.split('`').map((part, index) => (index % 2 === 1 ? h('code', part) : part));
}

// removableFilter leads to the view without that filter.
export function removableFilter(text, href) {
  return h('a.filter', { href, 'aria-current': 'true', 'aria-label': `Remove the filter: ${text}` }, `${text} ×`);
}

export function pager(page, route) {
  if (page.total <= page.items.length) return null;

  const last = page.first + page.items.length;
  const button = (text, rel, pageNumber, exists) => {
    if (!exists) return h('span.button.off', text);
    return h('a.button', { rel, href: link(route.view, { ...route.query, page: pageNumber }) }, text);
  };
  return h('footer.pager',
    h('span.dim', `${number(page.first + 1)}–${number(last)} of ${number(page.total)}`),
    button('Previous', 'prev', page.number - 1, page.number > 1),
    button('Next', 'next', page.number + 1, last < page.total));
}
