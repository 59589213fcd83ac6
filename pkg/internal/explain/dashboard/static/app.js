// Routing, refreshing, the keyboard and the theme.

import { h, update } from './dom.js';
import { fleet } from './fleet.js';
import { stuck, timeline, workloads } from './lists.js';
import { empty, link } from './parts.js';
import { format, number, sentence } from './words.js';
import { workload } from './workload.js';

const views = new Map(Object.entries({ fleet, workloads, workload, timeline, stuck }));
const token = new URLSearchParams(location.search).get('token');
const refreshEvery = 1000, replyTimeout = 20000;
const $ = (id) => document.getElementById(id);

// drawn is the place that is on the screen, and request the one under way.
let drawn, timer, request, wantsSearch;

function currentRoute() {
  const [, view, query] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [];
  return { view: views.has(view) ? view : 'fleet', query: Object.fromEntries(new URLSearchParams(query)) };
}

async function refresh() {
  clearTimeout(timer);
  request?.abort();
  const mine = (request = new AbortController()), route = currentRoute();
  let data, failure = 'It does not answer. Start it again, and open the URL that it prints.';
  try {
    const response = await fetch(`/api/${route.view}?${new URLSearchParams(route.query)}`, {
      headers: { Authorization: `Bearer ${token}` }, signal: AbortSignal.any([mine.signal, AbortSignal.timeout(replyTimeout)]),
    });
    if (response.ok) data = await response.json();
    else failure = await response.text();
  } catch {
    // The failure is shown below.
  }
  if (mine.signal.aborted) return;
  if (!document.hidden) timer = setTimeout(refresh, refreshEvery);
  if (data) draw(data, route);
  else warn('Disconnected', 'This page has lost tidectl dashboard, and is out of date', failure);
}

// warn says that what is shown cannot be trusted, or without a title that it can.
function warn(state, title, text, server) {
  update($('alert'), title && h('div.alert', h('strong', title), h('p', text)));
  update($('connection'), h(`span.state.${title ? 'stuck' : 'ready'}`, state), server && h('small', server));
  document.body.classList.toggle('stale', Boolean(title));
}

function draw(data, route) {
  const { hub, totals, notes = [] } = data, name = hub.standalone ? 'cluster' : 'hub';
  if (hub.error) {
    const known = hub.heard ? `What you see is as it was at ${format('seconds', hub.heard)}. ` : '';
    warn('Unreachable', `The ${name} is unreachable`, `${known}${sentence(hub.error)}. This page keeps trying.`, hub.server);
  } else if (hub.leadership === 'gone') {
    warn('No controller', 'Tideway is not running', 'Nobody renews the leader’s Lease. Nothing is scaled or propagated, and every status is as it was left.', hub.server);
  } else {
    warn(hub.namespace ? `Live, in ${hub.namespace}` : 'Live', '', '', hub.server);
  }
  update($('view'), hub.heard ? views.get(route.view)(data, route) : h('div.card', empty('Nothing is known yet')));
  update($('notes'), notes.map((note) => h('p.note', note)));
  update($('workload-count'), hub.heard && number(totals.workloads));
  update($('stuck-count'), totals.stuck > 0 && number(totals.stuck));
  document.title = `${hub.error ? '(!) ' : totals.stuck ? `(${totals.stuck}) ` : ''}${route.query.name ?? sentence(route.view)} · Tideway`;
  if (wantsSearch) $('search')?.focus();
  wantsSearch = false;
}

function navigate() {
  const route = currentRoute(), place = link(route.view, route.view === 'workload' ? route.query : {});
  for (const a of document.querySelectorAll('[data-view]')) {
    a.ariaCurrent = a.dataset.view === route.view.replace(/^workload$/, 'workloads') ? 'page' : null;
  }
  if (place !== drawn) {
    $('view').replaceChildren();
    $('view').focus({ preventScroll: true });
  } else if ($('search')) {
    $('search').value = route.query.q ?? '';
  }
  drawn = place;
  scrollTo(0, 0);
  refresh();
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  $('theme').textContent = theme === 'dark' ? 'Light theme' : 'Dark theme';
}

function switchTheme() {
  setTheme(document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark');
  localStorage.setItem('theme', document.documentElement.dataset.theme);
}

function move(by) {
  const rows = [...$('view').querySelectorAll('.row')], at = rows.indexOf(document.activeElement);
  rows[Math.max(0, Math.min(rows.length - 1, at + by))]?.focus();
}

function search() {
  wantsSearch = !$('search');
  if (wantsSearch) {
    location.hash = link('workloads');
  } else {
    $('search').focus();
    $('search').select();
  }
}

const go = (view) => () => { location.hash = link(view); };
const turn = (rel) => () => document.querySelector(`a[rel=${rel}]`)?.click();
const keys = new Map(Object.entries({
  1: go('fleet'), 2: go('workloads'), 3: go('timeline'), 4: go('stuck'), '/': search, t: switchTheme,
  j: () => move(1), k: () => move(-1), '[': turn('prev'), ']': turn('next'), Escape: () => document.querySelector('a.back')?.click(),
}));
const keysInSearch = new Map(Object.entries({ Enter: () => move(1), ArrowDown: () => move(1), Escape: () => $('view').focus() }));

addEventListener('keydown', (event) => {
  const action = (event.target.id === 'search' ? keysInSearch : keys).get(event.key);
  if (action && !event.isComposing && !event.metaKey && (!(event.ctrlKey || event.altKey) || event.getModifierState('AltGraph'))) {
    event.preventDefault();
    action();
  }
});
addEventListener('input', (event) => {
  const { view, query } = currentRoute();
  history.replaceState(null, '', link(view, { ...query, q: event.target.value, page: '' }));
  refresh();
});
addEventListener('hashchange', navigate);
document.addEventListener('visibilitychange', () => document.hidden || refresh());
$('theme').addEventListener('click', switchTheme);

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const followSystem = () => setTheme(localStorage.getItem('theme') ?? (prefersDark.matches ? 'dark' : 'light'));
prefersDark.addEventListener('change', followSystem);
followSystem();
navigate();
