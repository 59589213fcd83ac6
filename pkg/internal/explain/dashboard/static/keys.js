// The keyboard's shortcuts.

import { byId } from './dom.js';
import { link } from './links.js';
import { goTo } from './router.js';
import { startSearch } from './search.js';
import { switchTheme } from './theme.js';

function moveFocus(by) {
  const rows = [...byId('view').querySelectorAll('.row')];
  const wanted = rows.indexOf(document.activeElement) + by;
  const index = Math.max(0, Math.min(rows.length - 1, wanted));
  rows[index]?.focus();
}

function follow(selector) {
  const target = document.querySelector(selector);
  if (target) goTo(target.getAttribute('href'));
}

const shortcuts = new Map([
  ['1', () => goTo(link('fleet'))],
  ['2', () => goTo(link('workloads'))],
  ['3', () => goTo(link('timeline'))],
  ['4', () => goTo(link('stuck'))],
  ['/', startSearch],
  ['t', switchTheme],
  ['j', () => moveFocus(1)],
  ['k', () => moveFocus(-1)],
  ['[', () => follow('a[rel=prev]')],
  [']', () => follow('a[rel=next]')],
  ['Escape', () => follow('a.back')],
]);

const shortcutsInSearch = new Map([
  ['Enter', () => moveFocus(1)],
  ['ArrowDown', () => moveFocus(1)],
  ['Escape', () => byId('view').focus()],
]);

function belongsToBrowser(event) {
  if (event.isComposing || event.metaKey) return true;
  // Some keyboards need AltGr for a bracket, which counts as Ctrl and Alt.
  if (event.getModifierState('AltGraph')) return false;
  return event.ctrlKey || event.altKey;
}

export function listenToKeys() {
  addEventListener('keydown', (event) => {
    const available = event.target.id === 'search' ? shortcutsInSearch : shortcuts;
    const action = available.get(event.key);
    if (!action || belongsToBrowser(event)) return;
    event.preventDefault();
    action();
  });
}
