// The first page: what is stuck, the clusters, what is scaled, and what comes next.

import { clusterCard } from './cluster-card.js';
import { h } from './dom.js';
import { eventList } from './events.js';
import { link } from './links.js';
import { card, empty, emptyCard, heading, slot } from './parts.js';
import { problemList } from './problems.js';
import { tiles } from './tiles.js';
import { number } from './words.js';
import { workloadTable } from './workload-table.js';

const mostProblems = 3;
const mostEvents = 3;

export function fleet(data) {
  const { hub, totals } = data;
  const hasMembers = !hub.standalone && !data.membersHidden;
  return [
    heading('Fleet', hub.standalone ? 'One standalone cluster' : 'Health and capacity of each cluster, and what runs there'),
    tiles(totals, hasMembers),
    slot(data.problems.total > 0 && attention(data)),
    slot(hasMembers && clusterCards(data)),
    h('div.split', firstWorkloads(data), comingUp(data)),
  ];
}

function linkTo(view, text) {
  return h('a', { href: link(view) }, text);
}

function attention({ at: now, problems }) {
  const left = problems.total - mostProblems;
  return card('Needs attention', linkTo('stuck', 'What to do'),
    problemList(problems.items.slice(0, mostProblems), now, { brief: true }),
    left > 0 && h('footer.pager', linkTo('stuck', `and ${number(left)} more`)));
}

function clusterCards({ at: now, clusters = [], placementsHidden }) {
  if (clusters.length === 0) return emptyCard('No cluster has joined', 'Add one with tidectl join.');
  return h('div.clusters', clusters.map((cluster) => clusterCard(cluster, now, placementsHidden)));
}

function firstWorkloads({ hub, workloads }) {
  const body = workloads.total > 0 ? workloadTable(workloads.items, hub) : empty('No workloads');
  return card('Workloads', linkTo('workloads', `All ${number(workloads.total)}`), body);
}

function comingUp({ at: now, events }) {
  const first = events.items.slice(0, mostEvents);
  const body = first.length > 0 ? eventList(first, now, { withDay: true }) : empty('No change is in sight');
  return card('Coming up', linkTo('timeline', 'Timeline'), body);
}
