// Freezes and pins: the banners above every view, and the marks on a workload.

import { h } from './dom.js';
import { badge } from './parts.js';
import { count, moment, span } from './words.js';

export function freezeBanners({ items, total }, now) {
  const more = total - items.length;
  return [
    items.map((freeze) => banner(freeze, now)),
    more > 0 && h('p.dim', `And ${count(more, 'more freeze')}, which tidectl status --all lists.`),
  ];
}

function banner({ namespace, source, all, until, reason }, now) {
  const scope = namespace ? `Namespace ${namespace}` : 'The fleet';
  return h('div.freeze',
    h('strong', `${scope} is frozen until ${moment(until)}`),
    h('span.dim', ` (in ${span(now, until)})`),
    reason && h('p', reason),
    h('p.dim', `${source}: nothing automatic ${all ? 'changes' : 'lowers'} a count. Edits, pins and failover still act.`));
}

export function restraintBadges({ pin, freeze }) {
  return [pin && [' ', badge('pinned')], freeze && [' ', badge('frozen')]];
}

export function pinLine({ until, expired }) {
  return h('div', badge('pinned', expired ? 'Pinned past its end' : `Pinned until ${moment(until)}`));
}
