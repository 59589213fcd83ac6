// The last changes of a workload's count, newest first.

import { h } from './dom.js';
import { step } from './events.js';
import { card, table } from './parts.js';
import { moment, number, sentence, span, zone } from './words.js';

export function historyCard({ lastChanges = [] }, now) {
  if (lastChanges.length === 0) return null;

  const rows = lastChanges.map(({ at, atTheLatest, from, to, message }) => h('tr',
    h('td.when', moment(at), h('small', `${span(at, now)} ago${atTheLatest ? ', or earlier' : ''}`)),
    h('td', step({ from: number(from), to: number(to), trend: to - from })),
    h('td.text', sentence(message))));
  return card('Last changes', h('span.dim', zone), table('changes', ['When', 'Replicas', 'Why'], rows.reverse()));
}
