// The list of problems: first what needs a person, and then what is waiting.

import { h } from './dom.js';
import { card, emptyCard, heading, noMatch, pager } from './parts.js';
import { problemList } from './problems.js';
import { number } from './words.js';

export function stuck({ at: now, totals, found, problems: page }, route) {
  const section = (severity, title, text) => {
    const problems = page.items.filter((problem) => problem.severity === severity);
    return problems.length > 0 && card(title, h('span.dim', text), problemList(problems, now));
  };
  const nothingMatches = route.query.q && page.total === 0;
  return [
    heading('Stuck', `${number(found.stuck ?? 0)} stuck, ${number(found.waiting ?? 0)} waiting`),
    nothingMatches && noMatch(),
    !nothingMatches && totals.stuck === 0 && emptyCard('Nothing is stuck'),
    section('stuck', 'Needs attention', 'These need a person'),
    section('waiting', 'Waiting', 'Under way, or held on purpose'),
    pager(page, route),
  ];
}
