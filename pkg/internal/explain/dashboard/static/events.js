// A list of coming changes. An event is those that one cause makes in one namespace at one time.

import { h } from './dom.js';
import { link, workloadLink } from './links.js';
import { path } from './parts.js';
import { clock, format, number, secondsBetween, span } from './words.js';

// Beyond this, a weekday's name could mean either of two days.
const sixDays = 6 * 24 * 3600;

export function eventList(events, now, { withDay } = {}) {
  const items = events.map((event) => h('li',
    h('div.time',
      h('time', { datetime: event.at }, withDay && `${dayOf(event.at, now)} `, clock(event.at)),
      h('small', `in ${span(now, event.at)}`)),
    h('div.what', event.changes.map(changeLine), event.more && linkToAll(event)),
    h('small.cause', event.why)));
  return h('ol.events', items);
}

function dayOf(time, now) {
  return format(secondsBetween(now, time) < sixDays ? 'weekday' : 'shortDate', time);
}

function changeLine(change) {
  const { workload } = change;
  // A CronJob has no page of its own.
  const name = workload.kind === 'CronJob' ? h('strong', path(workload)) : h('a.row', { href: workloadLink(workload) }, path(workload));
  return h('div.line', name, step(change));
}

function linkToAll({ at, why, changes, more }) {
  const href = link('timeline', { at, why, namespace: changes[0].workload.namespace });
  return h('a.more', { href }, `and ${number(more)} more`);
}

// step is one change of a count, or of the bounds in one cluster.
export function step({ from, to, trend, cluster }) {
  if (cluster) return h('span.step', h('b', to), h('span.dim', `in ${cluster}`));
  return h('span.step', h('span.dim', from), arrow(trend), h('b', to));
}

function arrow(trend) {
  const attributes = { role: 'img', 'aria-label': 'to' };
  if (trend > 0) return h('span.arrow.up', attributes, '↗');
  return h('span.arrow', attributes, trend < 0 ? '↘' : '→');
}
