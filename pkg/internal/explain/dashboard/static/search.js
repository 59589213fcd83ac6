// The search box. It is part of the frame, so it can take keys before a view has been drawn.

import { byId } from './dom.js';
import { link } from './links.js';
import { currentRoute, goTo, replaceQuery } from './router.js';
import { views } from './views.js';

const box = byId('search');

export function showSearch(route) {
  const hint = views[route.view].searchHint ?? '';
  box.hidden = hint === '';
  box.placeholder = hint;
  box.ariaLabel = hint;
  box.value = route.query.q ?? '';
}

// startSearch goes to the workloads, from a view that has no search.
export function startSearch() {
  if (box.hidden) goTo(link('workloads'));
  box.focus();
  box.select();
}

export function listenToSearch(onChange) {
  box.addEventListener('input', () => {
    replaceQuery({ ...currentRoute().query, q: box.value, page: '' });
    onChange();
  });
}
