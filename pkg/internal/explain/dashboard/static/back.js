// The way back from a workload to the list that it was opened from, with its search, page and row.

import { byId, h } from './dom.js';
import { link, workloadLink } from './links.js';
import { sentence } from './words.js';

let list = { view: 'workloads', hash: link('workloads') };
let isReturning = false;

function rowsOf(href) {
  const rows = [...byId('view').querySelectorAll('a.row')];
  return rows.filter((row) => row.getAttribute('href') === href);
}

// rememberList must be called while the list is still on the screen.
export function rememberList(listRoute, workloadRoute) {
  const rowHref = workloadLink(workloadRoute.query);
  list = {
    view: listRoute.view,
    hash: link(listRoute.view, listRoute.query),
    scrollY,
    rowHref,
    // The timeline has many rows for one workload.
    rowIndex: Math.max(0, rowsOf(rowHref).indexOf(document.activeElement)),
  };
}

// returnToList takes the route that follows a workload's page.
export function returnToList(route) {
  isReturning = link(route.view, route.query) === list.hash;
}

// restoreRow acts once, when the list has been drawn again.
export function restoreRow() {
  if (!isReturning) return;
  isReturning = false;
  scrollTo(0, list.scrollY ?? 0);
  // The reader may have begun to type a search meanwhile.
  if (document.activeElement === byId('view')) rowsOf(list.rowHref)[list.rowIndex]?.focus();
}

export function backLink() {
  return h('a.back', { href: list.hash }, `← ${sentence(list.view)}`);
}
