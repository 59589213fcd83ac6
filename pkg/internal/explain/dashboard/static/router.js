// Which view is shown. The URL's hash says that, so every place can be bookmarked.

import { rememberList, returnToList } from './back.js';
import { byId } from './dom.js';
import { link } from './links.js';
import { views } from './views.js';

let shownRoute;
let onRoute;

export function currentRoute() {
  const [, view = '', query] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [];
  return {
    view: Object.hasOwn(views, view) ? view : 'fleet',
    query: Object.fromEntries(new URLSearchParams(query)),
  };
}

// startRouter calls the listener with the present route, and with each later one.
export function startRouter(listener) {
  onRoute = listener;
  addEventListener('hashchange', showRoute);
  showRoute();
}

// goTo acts before the next key is handled, which setting location.hash does not.
export function goTo(hash) {
  if (hash !== location.hash) history.pushState(null, '', hash);
  showRoute();
}

// replaceQuery adds no entry to the browser's history.
export function replaceQuery(query) {
  history.replaceState(null, '', link(currentRoute().view, query));
  shownRoute = currentRoute();
}

function showRoute() {
  const route = currentRoute();
  const previous = shownRoute;
  shownRoute = route;

  if (previous && previous.view !== 'workload' && route.view === 'workload') rememberList(previous, route);
  if (previous?.view === 'workload') returnToList(route);

  // Another page of the same list replaces its rows in place. Anything else starts empty.
  if (previous?.view !== route.view || route.view === 'workload') {
    byId('view').replaceChildren();
    byId('view').focus({ preventScroll: true });
  }
  scrollTo(0, 0);
  onRoute(route);
}
