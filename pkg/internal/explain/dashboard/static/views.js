// The views, by their names in the URL and in the server's API.
// Each draws the server's answer for a route. Those with a searchHint can be searched.

import { fleet } from './fleet.js';
import { stuck } from './stuck.js';
import { timeline } from './timeline.js';
import { workload } from './workload.js';
import { workloads } from './workloads.js';

export const views = {
  fleet: { draw: fleet },
  workloads: { draw: workloads, searchHint: 'Search names, clusters, policies, plans' },
  workload: { draw: workload },
  timeline: { draw: timeline, searchHint: 'Search workloads, rules, plans' },
  stuck: { draw: stuck, searchHint: 'Search names and messages' },
};
