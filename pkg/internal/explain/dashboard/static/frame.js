// What is around every view: the navigation, the connection's state, banners and notes.

import { byId, h, update } from './dom.js';
import { freezeBanners } from './freezes.js';
import { format, number, sentence } from './words.js';

export function markCurrentView(route) {
  const current = route.view === 'workload' ? 'workloads' : route.view;
  for (const item of document.querySelectorAll('[data-view]')) {
    item.ariaCurrent = item.dataset.view === current ? 'page' : null;
  }
}

export function drawFrame({ at: now, hub, totals, freezes, notes = [] }, route) {
  drawConnection(connectionOf(hub), hub.server);
  update(byId('freezes'), freezeBanners(freezes, now));
  update(byId('notes'), notes.map((note) => h('p.note', note)));
  update(byId('workload-count'), hub.heard && number(totals.workloads));
  update(byId('stuck-count'), totals.stuck > 0 && number(totals.stuck));

  const name = route.query.name ?? sentence(route.view);
  document.title = `${alarmOf(hub, totals)}${name} · Tideway`;
}

export function drawDisconnected(failure) {
  drawConnection({ state: 'Disconnected', warning: 'This page has lost tidectl dashboard, and is out of date', text: failure });
}

function alarmOf(hub, totals) {
  if (hub.error) return '(!) ';
  return totals.stuck > 0 ? `(${totals.stuck}) ` : '';
}

// connectionOf has a warning if what is shown cannot be trusted.
function connectionOf(hub) {
  if (hub.error) {
    const known = hub.heard ? `What you see is as it was at ${format('seconds', hub.heard)}. ` : '';
    return {
      state: 'Unreachable',
      warning: `The ${hub.standalone ? 'cluster' : 'hub'} is unreachable`,
      text: `${known}${sentence(hub.error)}. This page keeps trying.`,
    };
  }
  if (hub.leadership === 'gone') {
    return {
      state: 'No controller',
      warning: 'Tideway is not running',
      text: 'Nobody renews the leader’s Lease. Nothing is scaled or propagated, and every status is as it was left.',
    };
  }
  return { state: hub.namespace ? `Live, in ${hub.namespace}` : 'Live' };
}

function drawConnection({ state, warning, text }, server) {
  const tone = warning ? 'stuck' : 'ready';
  update(byId('alert'), warning && h('div.alert', h('strong', warning), h('p', text)));
  update(byId('connection'), h(`span.state.${tone}`, state), server && h('small', server));
  document.body.classList.toggle('stale', Boolean(warning));
}
