// The fleet's totals, at the top of the first page.

import { h } from './dom.js';
import { link } from './links.js';
import { states } from './parts.js';
import { number } from './words.js';

export function tiles(totals, hasMembers) {
  return h('div.tiles', stuckTile(totals), hasMembers && clustersTile(totals), workloadsTile(totals), replicasTile(totals));
}

function tile({ label, view, value, outOf, text, tone = '' }) {
  return h(`a.tile.${tone}`, { href: link(view) },
    h('span.dim', label),
    h('div', h('b', number(value)), outOf !== undefined && h('span.dim', ` / ${number(outOf)}`)),
    h('small', text));
}

// listCounts takes pairs of a count and what it counts, and leaves out the zeros.
function listCounts(pairs) {
  const present = pairs.filter(([total]) => total > 0);
  return present.map(([total, what]) => `${number(total)} ${what}`).join(', ');
}

function stuckTile({ stuck, waiting }) {
  return tile({
    label: 'Stuck',
    view: 'stuck',
    value: stuck,
    text: waiting > 0 ? `and ${number(waiting)} waiting` : 'and nothing waiting',
    tone: stuck > 0 ? 'stuck' : '',
  });
}

function clustersTile({ clusters, readyClusters, nodelessClusters = 0 }) {
  const trouble = listCounts([[clusters - readyClusters, 'not Ready'], [nodelessClusters, 'without a Ready node']]);
  return tile({
    label: 'Clusters Ready',
    view: 'stuck',
    value: readyClusters - nodelessClusters,
    outOf: clusters,
    text: trouble || 'none down',
    tone: trouble ? 'stuck' : '',
  });
}

function workloadsTile(totals) {
  const worst = states.filter((state) => totals.states[state]).slice(0, 3);
  return tile({
    label: 'Workloads',
    view: 'workloads',
    value: totals.workloads,
    text: listCounts(worst.map((state) => [totals.states[state], state])),
  });
}

function replicasTile({ desired, ready, unheard = 0 }) {
  const nothingIsKnown = desired > 0 && unheard === desired;
  const trouble = listCounts([[desired - ready - unheard, 'missing'], [unheard, 'unknown']]);
  return tile({
    label: 'Replicas ready',
    view: 'workloads',
    value: nothingIsKnown ? undefined : ready,
    outOf: desired,
    text: trouble || 'none missing',
    tone: trouble ? 'waiting' : '',
  });
}
