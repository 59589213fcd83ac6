// The first page: what is stuck, the clusters, what is scaled, and what comes next.

import { h } from './dom.js';
import { badge, bar, card, empty, eventList, heading, link, problemList, states, workloadTable } from './parts.js';
import { count, number, span } from './words.js';

function tile(label, href, value, of, text, tone = '') {
  return h(`a.tile.${tone}`, { href }, h('span.dim', label), h('div', h('b', number(value)), of !== undefined && h('span.dim', ` / ${number(of)}`)), h('small', text));
}

function gauge(label, usage, unit = 1, suffix = '') {
  const amount = (n) => number(n / unit < 10 ? Math.round((10 * n) / unit) / 10 : Math.round(n / unit));
  return [
    h('dt', label),
    h('dd', bar(usage?.used, usage?.total, usage && usage.used > 0.9 * usage.total ? 'waiting' : 'usage')),
    h('dd.amount', usage ? [amount(usage.used), h('span.dim', ` / ${amount(usage.total)}${suffix}`)] : h('span.dim', 'unknown')),
  ];
}

function clusterCard(c, now) {
  return h(`article.card.cluster.${c.ready ? '' : 'down'}`,
    h('header', h('a.row', { href: link('workloads', { cluster: c.name }) }, c.name), c.ready ? badge('ready') : badge('stuck', 'Not Ready')),
    h('small', [c.region, c.version, c.mode, c.nodes && `${c.nodes.used}/${c.nodes.total} nodes`].filter(Boolean).join(' · ')),
    c.ready
      ? h('dl.gauges', gauge('CPU', c.cpu, 1000), gauge('Memory', c.memory, 2 ** 30, ' GiB'), gauge('Pods', c.pods))
      : h('p.reason', h('b', `For ${span(c.since, now)}: `), c.message),
    c.taints && h('div.chips', c.taints.map((taint) => h('span.chip.waiting', taint))),
    h('footer', h('span', count(c.workloads, 'workload')), h('span', h('b', `${number(c.readyReplicas)}/${number(c.desiredReplicas)}`), ' replicas ready')));
}

export function fleet({ at, hub, totals, membersHidden, clusters = [], workloads, problems, events }) {
  const members = !hub.standalone && !membersHidden, down = totals.clusters - totals.readyClusters;
  const more = (view, text) => h('a', { href: link(view) }, text);
  const worst = states.filter((state) => totals.states[state]).slice(0, 3).map((state) => `${number(totals.states[state])} ${state}`);
  const unheard = totals.states.unknown ? 'some cannot be heard' : `${number(totals.desired - totals.ready)} missing`;
  return [
    heading('Fleet', hub.standalone ? 'One standalone cluster' : 'Health and capacity of each cluster, and what runs there'),
    h('div.tiles',
      tile('Stuck', link('stuck'), totals.stuck, undefined, totals.waiting ? `and ${number(totals.waiting)} waiting` : 'and nothing waiting', totals.stuck ? 'stuck' : ''),
      members && tile('Clusters Ready', link('stuck'), totals.readyClusters, totals.clusters, down ? `${down} not Ready` : 'none down', down ? 'stuck' : ''),
      tile('Workloads', link('workloads'), totals.workloads, undefined, worst.join(', ')),
      tile('Replicas ready', link('workloads'), totals.ready, totals.desired, totals.ready < totals.desired ? unheard : 'none missing', totals.ready < totals.desired ? 'waiting' : '')),
    h('div', problems.total > 0 && card('Needs attention', more('stuck', 'What to do'), problemList(problems.items.slice(0, 3), at, { brief: true }),
      problems.total > 3 && h('footer.pager', h('span.dim', `and ${number(problems.total - 3)} more`)))),
    h('div.clusters', clusters.map((c) => clusterCard(c, at)),
      members && !clusters.length && h('div.card', empty('No cluster has joined', 'Add one with tidectl join.'))),
    h('div.split',
      card('Workloads', more('workloads', `All ${number(workloads.total)}`),
        workloads.total ? workloadTable(workloads.items, hub) : empty('No workloads')),
      card('Coming up', more('timeline', 'Timeline'),
        events.total ? eventList(events.items.slice(0, 3), at, { withDay: true }) : empty('No change in the coming week'))),
  ];
}
