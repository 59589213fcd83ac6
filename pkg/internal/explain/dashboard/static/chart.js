// The coming week, as one lane for each cluster, all to one scale.

import { h, svg } from './dom.js';
import { format, moment, number } from './words.js';

const width = 1000, height = 100, headroom = 8;
// Beyond this many steps, each is too narrow to point at.
const mostTips = 300;

const range = (least, most) => (least === most ? number(most) : `${number(least)} to ${number(most)}`);

function midnights(from, until) {
  const all = [], day = new Date(from);
  for (day.setHours(24, 0, 0, 0); day < until; day.setHours(24, 0, 0, 0)) all.push(+day);
  return all;
}

export function chart(week) {
  const from = +new Date(week.from), until = +new Date(week.until);
  const peak = Math.max(1, ...week.lanes.map((lane) => Math.max(...lane.counts.map((c) => c.maxReplicas))));
  const x = (time) => +((width * (new Date(time) - from)) / (until - from)).toFixed(1);
  const y = (n) => +(height - ((height - headroom) * n) / peak).toFixed(1);
  const days = midnights(from, until), edges = [from, ...days, until];

  const lane = ({ cluster, counts }, index) => {
    const end = (i) => (i + 1 < counts.length ? x(counts[i + 1].at) : width);
    const line = (field) => counts.map((c, i) => `${i ? 'V' : 'M0 '}${y(c[field])}H${end(i)}`).join('');
    const area = (field) => `${line(field)}V${height}H0Z`;
    const least = Math.min(...counts.map((c) => c.minReplicas)), most = Math.max(...counts.map((c) => c.maxReplicas));
    const name = cluster ?? 'Replicas';
    return h(`div.lane.hue${index % 4}`,
      h('div', h('strong', name), h('small', range(least, most))),
      h('div.scale', { 'aria-hidden': 'true' }, h('span', number(peak)), h('span', '0')),
      svg('svg', { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': `${name}: ${range(least, most)} in the coming week` },
        svg('path', { class: 'grid', d: `M0 ${y(peak)}H${width}M0 ${height}H${width}${days.map((day) => `M${x(day)} 0V${height}`).join('')}` }),
        counts.some((c) => c.minReplicas < c.maxReplicas) && [svg('path', { class: 'room', d: area('maxReplicas') }), svg('path', { class: 'ceiling', d: line('maxReplicas') })],
        svg('path', { class: 'area', d: area('minReplicas') }),
        svg('path', { class: 'line', d: line('minReplicas') }),
        counts.length <= mostTips && counts.map((c, i) => svg('rect', { x: x(c.at), width: Math.max(0, end(i) - x(c.at)), height },
          svg('title', {}, `${range(c.minReplicas, c.maxReplicas)} from ${i ? moment(c.at) : 'now'}: ${c.why}`)))));
  };

  const labels = days.length < 2
    ? [h('span.end', 'Now'), h('span.end', moment(until))]
    : edges.slice(1).map((edge, i) => h('span', { style: `width: ${(x(edge) - x(edges[i])) / 10}%` }, x(edge) - x(edges[i]) > 55 && format('shortDay', edges[i])));
  const ranged = week.lanes.some((l) => l.counts.some((c) => c.minReplicas < c.maxReplicas));
  return h('div.chart', week.lanes.map(lane), h('div.axis', labels),
    ranged && h('small', 'Solid is the least that will run. The dashed line is the most that its autoscaler may ask for.'));
}
