// The coming changes, day by day: all of them, one workload's, or one event's.

import { h } from './dom.js';
import { eventList } from './events.js';
import { link } from './links.js';
import { badge, card, emptyCard, heading, noMatch, pager, removableFilter, slot } from './parts.js';
import { format, zone } from './words.js';

export function timeline({ at: now, events: page }, route) {
  const days = Map.groupBy(page.items, (event) => format('day', event.at));
  const today = format('day', now);
  const cards = [...days].map(([day, events]) => card(day, day === today && badge('idle', 'Today'), eventList(events, now)));
  return [
    heading('Timeline', `The coming week’s changes, or a workload’s next if it has none (${zone})`),
    slot(filter(route.query)),
    page.total > 0 ? cards : nothing(route.query),
    pager(page, route),
  ];
}

function filter({ name, why, q }) {
  const subject = name ?? why;
  return subject && h('nav.filters', { 'aria-label': 'Filters' }, removableFilter(`Only ${subject}`, link('timeline', { q })));
}

function nothing({ q }) {
  return q ? noMatch() : emptyCard('No change is in sight', 'They come from cron rules, plans, and the ends of pins and freezes.');
}
