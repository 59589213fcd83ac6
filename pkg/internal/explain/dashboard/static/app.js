// The entry point, which connects the modules.

import { listenToChart } from './chart-cursor.js';
import { markCurrentView } from './frame.js';
import { listenToKeys } from './keys.js';
import { redraw, refresh, refreshSearch } from './refresh.js';
import { startRouter } from './router.js';
import { listenToSearch, showSearch } from './search.js';
import { startTheme } from './theme.js';

startTheme();
listenToKeys();
listenToSearch(refreshSearch);
listenToChart(redraw);

// A hidden tab stops asking the server, so it must start again.
document.addEventListener('visibilitychange', () => {
  if (!document.hidden) refresh();
});

startRouter((route) => {
  markCurrentView(route);
  showSearch(route);
  refresh();
});
