// A list of problems, each with its clusters' causes and what to do.

import { h } from './dom.js';
import { clusterLink, link, workloadLink } from './links.js';
import { path, withCode } from './parts.js';
import { count, span } from './words.js';

const mostCauses = 4;

// The options say where the list is: "brief" on the first page, and "onWorkload" on a workload's own page.
export function problemList(problems, now, options = {}) {
  const items = problems.map((problem) => h(`li.${problem.severity}`,
    h('div.line', title(problem, options), h('small', problem.object.kind), age(problem.since, now)),
    options.brief ? h('p.clamp', { title: problem.message }, problem.message) : particulars(problem, now, options)));
  return h('ul.problems', items);
}

function age(since, now) {
  return since && h('small.when', `for ${span(since, now)}`);
}

function title(problem, { onWorkload }) {
  if (onWorkload) return h('strong.row', { tabindex: -1 }, path(problem.object));
  return h('a.row', { href: targetOf(problem) }, path(problem.object));
}

// targetOf is the workload that a problem concerns, or else those that its object may act on.
function targetOf({ workload, object }) {
  if (workload) return workloadLink(workload);
  if (object.kind === 'Cluster') return clusterLink(object.name);
  return link('workloads', { q: `${object.namespace ?? ''} ${object.name}`.trim() });
}

function particulars(problem, now, { onWorkload }) {
  const { message, summary, remedy, causes } = problem;
  if (!causes) return [h('p', message), remedy && h('p.remedy', withCode(remedy))];

  const shown = onWorkload ? causes : causes.slice(0, mostCauses);
  const left = causes.length - shown.length;
  return [
    h('p', summary),
    h('ul.causes', shown.map((cause) => causeItem(cause, now))),
    left > 0 && h('p', h('a', { href: targetOf(problem) }, `and ${count(left, 'more cluster')}`)),
  ];
}

function causeItem({ cluster, message, since, command }, now) {
  return h('li',
    h('div.line', h('strong', cluster), age(since, now)),
    h('p', message),
    command && h('p', h('code', command)));
}
