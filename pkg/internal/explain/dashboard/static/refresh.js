// Asking the server for the current view, once a second.

import { restoreRow } from './back.js';
import { byId, update } from './dom.js';
import { drawDisconnected, drawFrame } from './frame.js';
import { emptyCard } from './parts.js';
import { currentRoute } from './router.js';
import { views } from './views.js';
import { zone } from './words.js';

const refreshEvery = 1000;
const replyTimeout = 20000;
const token = new URLSearchParams(location.search).get('token');

let timer;
let request;
let latest;

// ask returns either the data or a failure.
async function ask(route, cancelled) {
  const query = new URLSearchParams({ ...route.query, zone });
  try {
    const response = await fetch(`/api/${route.view}?${query}`, {
      headers: { Authorization: `Bearer ${token}` },
      signal: AbortSignal.any([cancelled, AbortSignal.timeout(replyTimeout)]),
    });
    if (!response.ok) return { failure: await response.text() };
    return { data: await response.json() };
  } catch {
    return { failure: 'It does not answer. Start it again, and open the URL that it prints.' };
  }
}

// refresh replaces any request that is under way.
export async function refresh() {
  clearTimeout(timer);
  request?.abort();
  request = new AbortController();

  const cancelled = request.signal;
  const route = currentRoute();
  const { data, failure } = await ask(route, cancelled);
  if (cancelled.aborted) return;
  if (!document.hidden) timer = setTimeout(refresh, refreshEvery);
  if (!data) {
    drawDisconnected(failure);
    return;
  }
  latest = { data, route };
  drawFrame(data, route);
  redraw();
  restoreRow();
}

// refreshSearch first gives the list's links the new search, so that none leads back to the old one while the server answers.
export function refreshSearch() {
  const route = currentRoute();
  if (latest?.route.view === route.view) {
    latest = { ...latest, route };
    redraw();
  }
  refresh();
}

// redraw shows the latest answer again, without asking for another.
export function redraw() {
  const { data, route } = latest;
  const content = data.hub.heard ? views[route.view].draw(data, route) : emptyCard('Nothing is known yet');
  update(byId('view'), content);
}
