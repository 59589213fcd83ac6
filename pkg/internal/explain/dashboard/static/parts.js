// The pieces that several views share.

import { h } from './dom.js';
import { clock, format, number, sentence, span } from './words.js';

// A workload's, from the worst.
export const states = ['stuck', 'unknown', 'waiting', 'ready', 'idle', 'unplaced'];

export function link(view, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return `#/${view}${query && '?'}${query}`;
}

export const workloadLink = ({ group, kind, namespace, name }) => link('workload', { group, kind, namespace, name });

export const path = ({ namespace, name }) => [namespace && h('span.dim', `${namespace}/`), name];

export const badge = (state, text = sentence(state)) => h(`span.badge.${state}`, text);

export const heading = (title, subtitle, ...tools) =>
  h('header.heading', h('div', h('h1', title), h('p.dim', subtitle)), h('div.tools', tools));

export const card = (title, aside, ...body) => h('section.card', h('header', h('h2', title), aside), body);

export const empty = (title, text) => h('div.empty', h('strong', title), text && h('p', text));

export const searchBox = (route, hint) =>
  h('input', { id: 'search', type: 'search', placeholder: hint, 'aria-label': hint, autocomplete: 'off', spellcheck: 'false', value: route.query.q ?? '' });

export const bar = (part, whole, tone = '') =>
  h(`span.bar.${tone}`, { 'aria-hidden': 'true' }, h('span', { style: `width: ${whole ? Math.min(100, (100 * (part ?? 0)) / whole).toFixed(1) : 0}%` }));

export const table = (headings, rows) =>
  h('div.scroll', h('table', h('thead', h('tr', headings.map((text) => h('th', { scope: 'col' }, text)))), h('tbody', rows)));

export function pager(page, route) {
  const last = page.first + page.items.length;
  const turn = (text, by, possible, rel) =>
    possible ? h('a.button', { rel, href: link(route.view, { ...route.query, page: page.number + by }) }, text) : h('span.button.off', text);
  return page.total > page.items.length && h('footer.pager',
    h('span.dim', `${number(page.first + 1)}–${number(last)} of ${number(page.total)}`),
    turn('Previous', -1, page.number > 1, 'prev'), turn('Next', 1, last < page.total, 'next'));
}

const mostShares = 6;

// Clusters with a known problem come first, and then those of which nothing is known.
function concern({ ready, desired, state, omitted }) {
  if (ready < desired || (!omitted && state !== 'applied')) return 0;
  return ready === undefined ? 1 : 2;
}

function shares({ clusters = [], state }) {
  const tone = ({ ready, desired }) => (ready === undefined ? 'unknown' : ready < desired ? 'waiting' : '');
  const shown = clusters.length > mostShares ? clusters.toSorted((a, b) => concern(a) - concern(b)).slice(0, mostShares - 1) : clusters;
  return h('div.chips',
    shown.map((c) => h(`span.chip.${tone(c)}`, { title: c.state }, c.name, ' ', h('b', `${number(c.ready)}/${number(c.desired)}`))),
    shown.length < clusters.length && h('span.chip', `${clusters.length - shown.length} more`),
    !clusters.length && h('span.dim', state === 'unplaced' ? 'only on the hub' : '–'));
}

export function workloadTable(workloads, hub) {
  const row = (w) => h('tr',
    h('td.name', h('a.row', { href: workloadLink(w) }, path(w)), h('small', w.kind)),
    h('td', badge(w.state)),
    h('td.ready', w.state === 'unplaced' ? h('span.dim', '–') : [h('span', `${number(w.ready)}/${number(w.desired)}`), bar(w.ready, w.desired, w.state)]),
    !hub.standalone && h('td.where', shares(w)),
    h('td.why', h('div.clamp', { title: w.why }, w.why), w.problem && h(`small.clamp.${w.state}`, { title: w.problem }, w.problem)));
  return table(['Workload', 'State', 'Ready', !hub.standalone && 'Ready per cluster', 'Why'].filter(Boolean), workloads.map(row));
}

// A remedy has its commands in backticks.
const withCode = (text) => text.split('`').map((part, i) => (i % 2 ? h('code', part) : part));

export function problemList(problems, now, { brief, linked = true } = {}) {
  const target = (p) => (p.workload ? workloadLink(p.workload) : p.object.kind === 'Cluster' && link('workloads', { cluster: p.object.name }));
  return h('ul.problems', problems.map((p) => h(`li.${p.severity}`,
    h('div.line',
      linked && target(p) ? h('a.row', { href: target(p) }, path(p.object)) : h('strong.row', { tabindex: -1 }, path(p.object)),
      h('small', p.object.kind), p.since && h('small.when', `for ${span(p.since, now)}`)),
    h(brief ? 'p.clamp' : 'p', p.message),
    !brief && p.remedy && h('p.remedy', withCode(p.remedy)))));
}

export const step = ({ from, to, trend, cluster }) => h('span.step',
  !cluster && [h('span.dim', from), h(`span.arrow.${['down', '', 'up'][trend + 1]}`, { role: 'img', 'aria-label': 'to' }, ['↘', '→', '↗'][trend + 1])],
  h('b', to), cluster && h('span.dim', `in ${cluster}`));

export const eventList = (events, now, { withDay } = {}) => h('ol.events', events.map((e) => h('li',
  h('div.time', h('time', { datetime: e.at }, withDay && `${format('weekday', e.at)} `, clock(e.at)), h('small', `in ${span(now, e.at)}`)),
  h('div.what',
    e.changes.map((c) => h('div.line',
      c.workload.kind === 'CronJob' ? h('strong', path(c.workload)) : h('a.row', { href: workloadLink(c.workload) }, path(c.workload)), step(c))),
    e.more && h('div.dim', `and ${number(e.more)} more`)),
  h('small.cause', e.why))));
