// A staged rollout: one line for a list, and a view by stage for a workload's page.

import { h } from './dom.js';
import { badge, card } from './parts.js';
import { number, span } from './words.js';

// The colours of phases and of clusters' states. Any other is under way, or waits for a person.
const tones = new Map([
  ['Complete', 'ready'],
  ['Passed', 'ready'],
  ['Failed', 'stuck'],
  ['RolledBack', 'stuck'],
  ['Skipped', 'unknown'],
  ['Pending', 'idle'],
  ['Waiting', 'idle'],
  ['Unchanged', 'idle'],
  ['Idle', 'idle'],
  ['Current', 'idle'],
  ['Stable', 'idle'],
]);

function toneOf(name) {
  return tones.get(name) ?? 'waiting';
}

function phaseBadge(name) {
  return badge(toneOf(name), name);
}

export function rolloutLine({ phase, stage, message }) {
  const title = stage ? `Rollout ${phase} in stage ${stage}` : `Rollout ${phase}`;
  return h(`small.clamp.${toneOf(phase)}`, { title: message }, h('b', title), `: ${message}`);
}

// rolloutCard takes the status of a StagedRollout.
export function rolloutCard(rollout, workload, now) {
  const { phase, message, strategy, stages = [], clusters = [] } = rollout;
  const facts = [
    strategy && `${strategy.kind} ${strategy.name}`,
    rollout.candidate && rollout.startTime && `began ${span(rollout.startTime, now)} ago`,
    ...changesOf(rollout),
  ];
  const copies = new Map(workload.clusters?.map((copy) => [copy.name, copy]));
  const clustersByStage = Map.groupBy(clusters, (cluster) => cluster.stage);
  // Without its strategy, a rollout has clusters and no stages.
  const shown = stages.length > 0 ? stages : [{ phase }];

  const stageBox = (stage) => {
    const own = clustersByStage.get(stage.name) ?? [];
    const items = own.map((cluster) => clusterItem(cluster, copies.get(cluster.name), rollout, now));
    return h(`section.stage.${toneOf(stage.phase)}`,
      h('header', h('h3', stage.name ?? 'All clusters'), phaseBadge(stage.phase), stage.approval && h('small', 'begins with an approval')),
      items.length > 0 ? h('ul', items) : h('p.dim', 'The workload has no cluster in it.'));
  };
  return card('Rollout', phaseBadge(phase),
    h('div.rollout',
      h('p', message),
      h('p', h('small', facts.filter(Boolean).join(' · '))),
      h('div.stages', shown.map(stageBox))));
}

function revisionOf({ revisions = [] }, name) {
  return revisions.find((revision) => revision.name === name);
}

// changesOf says what the candidate brings.
function changesOf(rollout) {
  const { changes = [], images = [] } = revisionOf(rollout, rollout.candidate) ?? {};
  return [changes.length > 0 && `changes ${changes.join(', ')}`, images.join(', ')];
}

// copy is undefined for a cluster that the workload has just left.
function clusterItem(cluster, copy, rollout, now) {
  // The rollout's own message names the pods' cause, if it has one.
  const reason = cluster.message ?? copy?.problem;
  return h('li',
    h('div.line', h('strong', cluster.name), phaseBadge(cluster.state)),
    h('p', revisionName(rollout, cluster.revision)),
    h('p.dim', timesOf(cluster, now)),
    reason && h('p', reason));
}

function revisionName(rollout, name) {
  if (!name) return 'No revision yet';
  const known = revisionOf(rollout, name);
  if (!known) return `Revision ${name}`;
  return [`Revision ${number(known.number)} `, h('span.dim', `${known.outcome.toLowerCase()} `), h('code', name)];
}

function timesOf({ state, since, until }, now) {
  const end = state === 'Soaking' ? 'soak ends' : 'deadline';
  const times = [since && `for ${span(since, now)}`, until && `${end} in ${span(now, until)}`];
  return times.filter(Boolean).join(', ');
}
