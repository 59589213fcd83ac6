// A table of workloads, with each one's pods by cluster.

import { h } from './dom.js';
import { pinLine } from './freezes.js';
import { workloadLink } from './links.js';
import { badge, bar, path, table } from './parts.js';
import { rolloutLine } from './rollout.js';
import { fraction, number } from './words.js';

const mostChips = 6;
// Clusters with a known problem come first, and then those of which nothing is known.
const worstFirst = ['waiting', 'unknown', 'ready'];

// chosenCluster is one that is never left out, since the list is filtered by it.
export function workloadTable(workloads, hub, chosenCluster) {
  const headings = hub.standalone ? ['Workload', 'State', 'Ready', 'Why'] : ['Workload', 'State', 'Ready', 'Ready per cluster', 'Why'];
  const rows = workloads.map((workload) => h('tr',
    h('td.name', h('a.row', { href: workloadLink(workload) }, path(workload)), h('small', workload.kind)),
    h('td.status', badge(workload.state)),
    h('td.pods', readyPods(workload)),
    !hub.standalone && h('td.where', chips(workload, chosenCluster)),
    h('td.why', reasons(workload))));
  return table('workloads', headings, rows);
}

function readyPods({ state, ready, desired, perCluster }) {
  if (state === 'unplaced') return h('span.dim', '–');
  return [
    h('span', fraction(ready, desired)),
    bar(ready, desired, state),
    perCluster !== undefined && h('small', `${number(perCluster)} per cluster`),
  ];
}

function reasons({ why, problem, state, rollout, pin }) {
  // A rollout's own problem ends in its message.
  const isRollout = rollout && problem?.endsWith(rollout.message);
  return [
    h('div.clamp', { title: why }, why),
    pin && pinLine(pin),
    rollout && rolloutLine(rollout),
    problem && !isRollout && h(`small.clamp.${state}`, { title: problem }, problem),
  ];
}

function chips(workload, chosenCluster) {
  const { clusters = [], state } = workload;
  if (clusters.length === 0) return h('span.dim', state === 'unplaced' ? 'only on the hub' : '–');
  if (clusters.length <= mostChips) return h('div.chips', clusters.map(chip));

  const rank = (cluster) => (cluster.name === chosenCluster ? -1 : worstFirst.indexOf(cluster.health));
  const shown = clusters.toSorted((a, b) => rank(a) - rank(b)).slice(0, mostChips - 1);
  const more = h('a.chip', { href: workloadLink(workload) }, `${number(clusters.length - shown.length)} more`);
  return h('div.chips', shown.map(chip), more);
}

function chip({ name, ready, desired, health, problem, state }) {
  return h(`span.chip.${health}`, { title: problem ?? state }, name, ' ', h('b', fraction(ready, desired)));
}
