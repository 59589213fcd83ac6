// Light and dark. The page follows the system until the reader chooses.

import { byId } from './dom.js';

const root = document.documentElement;
const prefersDark = matchMedia('(prefers-color-scheme: dark)');

function applyTheme() {
  const preferred = prefersDark.matches ? 'dark' : 'light';
  const theme = localStorage.getItem('theme') ?? preferred;
  root.dataset.theme = theme;
  byId('theme').textContent = theme === 'dark' ? 'Light theme' : 'Dark theme';
}

export function switchTheme() {
  localStorage.setItem('theme', root.dataset.theme === 'dark' ? 'light' : 'dark');
  applyTheme();
}

export function startTheme() {
  byId('theme').addEventListener('click', switchTheme);
  prefersDark.addEventListener('change', applyTheme);
  applyTheme();
}
