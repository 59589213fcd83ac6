// The three views that are one long list, of which the server sends a page.

import { h } from './dom.js';
import { card, empty, eventList, heading, link, pager, problemList, searchBox, states, workloadTable } from './parts.js';
import { count, format, number, sentence, zone } from './words.js';

const noMatch = () => h('div.card', empty('Nothing matches', 'Every word that you search for must occur.'));

export function workloads({ hub, totals, workloads: page }, route) {
  const { state = '', cluster, q } = route.query;
  const filter = (value, text, n) =>
    h('a.filter', { href: link('workloads', { q, cluster, state: value }), 'aria-current': state === value && 'true' }, text, h('span.count', number(n)));
  return [
    heading('Workloads', `${count(page.total, 'workload')}${cluster ? ` in ${cluster}` : ''}, the worst first`, searchBox(route, 'Search names, clusters, reasons')),
    h('nav.filters', { 'aria-label': 'Filters' },
      filter('', 'All', totals.workloads),
      states.filter((s) => totals.states[s] || s === state).map((s) => filter(s, sentence(s), totals.states[s] ?? 0)),
      cluster && h('a.filter', { href: link('workloads', { q, state }), 'aria-current': 'true', 'aria-label': `Stop filtering by ${cluster}` }, `In ${cluster} ×`)),
    page.total ? h('section.card', workloadTable(page.items, hub), pager(page, route))
      : totals.workloads ? noMatch() : h('div.card', empty('No workloads', 'Deployments, StatefulSets and whatever else Tideway scales appear here.')),
  ];
}

export function timeline({ at, events: page }, route) {
  const days = Map.groupBy(page.items, (e) => format('day', e.at));
  return [
    heading('Timeline', `Every change from cron rules and ScalingPlans in the coming week (${zone})`, searchBox(route, 'Search workloads, rules, plans')),
    [...days].map(([day, events]) => card(day, day === format('day', at) && h('span.badge.idle', 'Today'), eventList(events, at))),
    pager(page, route),
    !page.total && (route.query.q ? noMatch() : h('div.card', empty('No change in the coming week', 'Cron rules and ScalingPlans schedule them.'))),
  ];
}

export function stuck({ at, totals, problems: page }, route) {
  const of = (severity) => page.items.filter((p) => p.severity === severity);
  const part = (severity, title, text) => of(severity).length > 0 && card(title, h('span.dim', text), problemList(of(severity), at));
  return [
    heading('Stuck', `${number(totals.stuck)} stuck, ${number(totals.waiting)} waiting`, searchBox(route, 'Search names and messages')),
    route.query.q && !page.total ? noMatch() : !totals.stuck && h('div.card', empty('Nothing is stuck')),
    part('stuck', 'Needs attention', 'These need a person'),
    part('waiting', 'Waiting', 'Under way, or held on purpose'),
    pager(page, route),
  ];
}
