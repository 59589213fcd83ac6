// One workload: why it has its count, where it runs, its coming week and its firings.

import { chart } from './chart.js';
import { h } from './dom.js';
import { badge, card, empty, heading, link, path, problemList, step, table } from './parts.js';
import { moment, number, sentence, span, zone } from './words.js';

const mostChanges = 6;

function chain({ steps, waiting = [], nearMisses = [] }) {
  const item = (kind, label, text) => h(`li.${kind}`, h('span.label', label), h('p', text));
  return h('ol.chain',
    steps.map((s) => item('', sentence(s.step), s.message)),
    nearMisses.map((miss) => item('waiting', 'Near miss', `${miss.policy}: ${miss.reason}`)),
    waiting.map((text) => item('waiting', 'Waits for', text)));
}

function placement({ clusters = [], rejected = [] }) {
  return clusters.length + rejected.length > 0 && card('Clusters', null, table(['Cluster', 'Share', 'Desired', 'Ready', 'State'], [
    clusters.map((c) => h('tr', h('td.name', h('strong', c.name)), [c.share, c.desired, c.ready].map((n) => h('td', number(n))), h('td.text', c.state))),
    rejected.map((r) => h('tr.dim', h('td.name', r.cluster), h('td.text', { colspan: 4 }, `not placed: ${r.reason}`))),
  ]));
}

function history(firings) {
  const row = (f) => h('tr',
    h('td.name', moment(f.due), h('small', new Date(f.at) > new Date(f.due) ? `${span(f.due, f.at)} late` : 'on time')),
    h('td.text', f.rule, h('small', f.source)),
    h('td.text', f.failed && [badge('stuck', 'Failed'), ' '], f.result));
  return card('Firing history', null, firings.length ? table(['Due', 'Rule', 'Result'], firings.map(row)) : empty('No cron rule has fired'));
}

function coming({ changes }, now) {
  changes ??= [];
  const row = (c) => h('tr', h('td.name', moment(c.at), h('small', `in ${span(now, c.at)}`)), h('td', step(c)), h('td.text', c.why));
  return card('Next changes', changes.length > mostChanges && h('span.dim', `${mostChanges} of ${number(changes.length)}`),
    changes.length ? table(['When', 'Replicas', 'Why'], changes.slice(0, mostChanges).map(row)) : empty('No change in the coming week'));
}

export function workload({ at, detail }, route) {
  const back = h('a.back', { href: link('workloads') }, '← Workloads');
  if (!detail) {
    return [back, heading(path(route.query), route.query.kind), h('div.card', empty('There is no such workload', 'It was deleted, or you may not read it.'))];
  }
  const { workload: w, report, problems, firings, week } = detail;
  return [
    back,
    heading([path(w), ' ', badge(w.state)], `${w.kind} · ${w.why}`,
      w.state !== 'unplaced' && h('div.total', h('b', number(w.ready)), h('span.dim', ` / ${number(w.desired)} ready`))),
    h('div', problems.length > 0 && h('section.card', problemList(problems, at, { linked: false }))),
    h('div.halves', card('Why', null, chain(report)), placement(report)),
    card('The coming week', h('span.dim', zone), week.lanes.length > 0 && chart(week), week.notes && h('ul.caveats', week.notes.map((note) => h('li', `${sentence(note)}.`)))),
    h('div.halves', coming(week, at), history(firings)),
  ];
}
