// Addresses within the page. A route is a view and its query, as in #/workloads?q=shop.

export function link(view, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  if (given.length === 0) return `#/${view}`;
  return `#/${view}?${new URLSearchParams(given)}`;
}

// workloadLink leads to a workload's own page, or to its part of another view.
export function workloadLink({ group, kind, namespace, name }, view = 'workload') {
  return link(view, { group, kind, namespace, name });
}

export function clusterLink(cluster) {
  return link('workloads', { cluster });
}
