// One member cluster: its health, its capacity, and how much runs there.

import { h } from './dom.js';
import { clusterLink } from './links.js';
import { badge, bar } from './parts.js';
import { count, fraction, number, span } from './words.js';

const millicoresPerCore = 1000;
const bytesPerGiB = 2 ** 30;
// A gauge changes its colour above this part of the capacity.
const nearlyFull = 0.9;

export function clusterCard(cluster, now, placementsHidden) {
  const { name, region, version, mode, nodes, taints } = cluster;
  const { state, text } = healthOf(cluster);
  const facts = [region, version, mode, nodes && `${fraction(nodes.used, nodes.total)} nodes`];
  return h(`article.card.cluster.${state === 'stuck' ? 'down' : ''}`,
    h('header', h('a.row', { href: clusterLink(name) }, name), badge(state, text)),
    h('small', facts.filter(Boolean).join(' · ')),
    body(cluster, now),
    taints && h('div.chips', taints.map((taint) => h('span.chip.waiting', taint))),
    footer(cluster, placementsHidden));
}

function healthOf({ ready, nodeless, nodes }) {
  if (!ready) return { state: 'stuck', text: 'Not Ready' };
  if (nodeless) return { state: nodes.total > 0 ? 'stuck' : 'waiting', text: 'No Ready node' };
  if (nodes && nodes.used < nodes.total) return { state: 'waiting', text: `${count(nodes.total - nodes.used, 'node')} not Ready` };
  return { state: 'ready', text: 'Ready' };
}

function body(cluster, now) {
  if (!cluster.ready) return h('p.reason', h('b', `For ${span(cluster.since, now)}: `), cluster.message);
  if (cluster.nodeless) return h('p.reason', 'Its API server answers, but no pod can start there.');
  return h('dl.gauges',
    gauge('CPU', cluster.cpu, millicoresPerCore),
    gauge('Memory', cluster.memory, bytesPerGiB, ' GiB'),
    gauge('Pods', cluster.pods));
}

function gauge(label, usage, unit = 1, suffix = '') {
  if (!usage) return [h('dt', label), h('dd', bar()), h('dd.amount.dim', 'unknown')];

  const tone = usage.used > nearlyFull * usage.total ? 'waiting' : 'usage';
  return [
    h('dt', label),
    h('dd', bar(usage.used, usage.total, tone)),
    h('dd.amount', rounded(usage.used / unit), h('span.dim', ` / ${rounded(usage.total / unit)}${suffix}`)),
  ];
}

// rounded keeps one decimal of a small amount.
function rounded(amount) {
  return number(amount < 10 ? Math.round(10 * amount) / 10 : Math.round(amount));
}

function footer({ workloads, readyReplicas, desiredReplicas }, placementsHidden) {
  const replicas = placementsHidden ? '?' : fraction(readyReplicas, desiredReplicas);
  return h('footer',
    h('span', placementsHidden ? '? workloads' : count(workloads, 'workload')),
    h('span', h('b', replicas), ' replicas ready'));
}
