// The list of workloads, with its filters.

import { h } from './dom.js';
import { link } from './links.js';
import { emptyCard, heading, noMatch, pager, removableFilter, states } from './parts.js';
import { count, number, sentence } from './words.js';
import { workloadTable } from './workload-table.js';

export function workloads(data, route) {
  const { cluster } = route.query;
  const where = cluster ? ` in ${cluster}` : '';
  return [
    heading('Workloads', `${count(data.workloads.total, 'workload')}${where}, the worst first`),
    filters(data.found, route.query),
    list(data, route),
  ];
}

// found counts what the search and the cluster leave, by state.
function filters(found, { state: chosen = '', cluster, q }) {
  const filter = (state, text, total) => {
    const attributes = { href: link('workloads', { q, cluster, state }), 'aria-current': state === chosen && 'true' };
    return h('a.filter', attributes, text, h('span.count', number(total)));
  };
  const all = Object.values(found).reduce((sum, total) => sum + total, 0);
  const offered = states.filter((state) => found[state] || state === chosen);
  return h('nav.filters', { 'aria-label': 'Filters' },
    filter('', 'All', all),
    offered.map((state) => filter(state, sentence(state), found[state] ?? 0)),
    cluster && removableFilter(`In ${cluster}`, link('workloads', { q, state: chosen })));
}

function list({ hub, totals, workloads: page }, route) {
  if (totals.workloads === 0) return emptyCard('No workloads', 'Deployments, StatefulSets and whatever else Tideway scales appear here.');
  if (page.total === 0) return noMatch();
  return h('section.card', workloadTable(page.items, hub, route.query.cluster), pager(page, route));
}
