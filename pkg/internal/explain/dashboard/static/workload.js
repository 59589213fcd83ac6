// One workload: why it has its count, where it runs, its coming week and its firings.

import { backLink } from './back.js';
import { chart } from './chart.js';
import { h } from './dom.js';
import { step } from './events.js';
import { restraintBadges } from './freezes.js';
import { historyCard } from './history.js';
import { workloadLink } from './links.js';
import { badge, card, empty, emptyCard, heading, path, slot, table } from './parts.js';
import { problemList } from './problems.js';
import { rolloutCard } from './rollout.js';
import { moment, number, secondsBetween, sentence, span, zone } from './words.js';

const mostChanges = 6;

export function workload({ at: now, detail }, route) {
  if (!detail) {
    return [
      backLink(),
      heading(path(route.query), route.query.kind),
      emptyCard('There is no such workload', 'It was deleted, or you may not read it.'),
    ];
  }
  const { workload: subject, report, problems, rollout, firings, week } = detail;
  return [
    backLink(),
    heading([path(subject), ' ', badge(subject.state), restraintBadges(subject)], `${subject.kind} · ${subject.why}`, total(subject)),
    slot(problems.length > 0 && h('section.card', problemList(problems, now, { onWorkload: true }))),
    slot(rollout && rolloutCard(rollout, subject, now)),
    h('div.halves', whyCard(report), clustersCard(subject, report)),
    weekCard(week),
    h('div.halves', changesCard(subject, week, now), firingsCard(firings)),
    slot(historyCard(report, now)),
  ];
}

function total({ state, ready, desired, perCluster }) {
  if (state === 'unplaced') return null;
  return h(`div.total.${state}`,
    h('b', number(ready)),
    h('span.dim', ` / ${number(desired)} ready`),
    perCluster !== undefined && h('small', `${number(perCluster)} per cluster`));
}

function whyCard({ steps, waiting = [], nearMisses = [] }) {
  const item = (tone, label, text) => h(`li.${tone}`, h('span.label', label), h('p', text));
  return card('Why', null, h('ol.chain',
    steps.map((stage) => item('', sentence(stage.step), stage.message)),
    nearMisses.map((miss) => item('waiting', 'Near miss', `${miss.policy}: ${miss.reason}`)),
    waiting.map((text) => item('waiting', 'Waits for', text))));
}

function clustersCard({ clusters = [] }, { rejected = [] }) {
  if (clusters.length + rejected.length === 0) return null;

  const placedRow = ({ name, share, desired, ready, health, problem, state }) => h('tr',
    h('td.name', h('strong', name)),
    h('td', { 'data-label': 'Share' }, number(share)),
    h('td', { 'data-label': 'Desired' }, number(desired)),
    h('td', { 'data-label': 'Ready' }, number(ready)),
    h(`td.text.${health}`, problem ?? state));
  const rejectedRow = ({ cluster, reason }) => h('tr.dim',
    h('td.name', cluster),
    h('td.text', { colspan: 4 }, `not placed: ${reason}`));
  const rows = [clusters.map(placedRow), rejected.map(rejectedRow)];
  return card('Clusters', null, table('copies', ['Cluster', 'Share', 'Desired', 'Ready', 'State'], rows));
}

function weekCard(week) {
  const caveats = week.notes?.map((note) => h('li', `${sentence(note)}.`));
  return card('The coming week', h('span.dim', zone),
    week.lanes.length > 0 && chart(week),
    caveats && h('ul.caveats', caveats));
}

function changesCard(subject, week, now) {
  const changes = week.changes ?? [];
  if (changes.length === 0) return card('Next changes', null, empty('No change is in sight'));

  const rows = changes.slice(0, mostChanges).map((change) => h('tr',
    h('td.when', moment(change.at), h('small', `in ${span(now, change.at)}`)),
    h('td', step(change)),
    h('td.text', change.why)));
  const all = h('a.more', { href: workloadLink(subject, 'timeline') }, `All ${number(changes.length)}`);
  return card('Next changes', changes.length > mostChanges && all, table('changes', ['When', 'Replicas', 'Why'], rows));
}

function firingsCard(firings) {
  if (firings.length === 0) return card('Firing history', null, empty('No cron rule has fired'));

  const rows = firings.map(({ due, at, rule, source, failed, result }) => h('tr',
    h('td.when', moment(due), h('small', secondsBetween(due, at) > 0 ? `${span(due, at)} late` : 'on time')),
    h('td.text', rule, h('small', source)),
    h('td.text', failed && [badge('stuck', 'Failed'), ' '], result)));
  return card('Firing history', h('span.dim', zone), table('firings', ['Due', 'Rule', 'Result'], rows));
}
