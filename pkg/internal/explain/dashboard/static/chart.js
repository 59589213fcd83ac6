// The coming week, as one lane for each cluster, all to one scale.

import { chosenStep } from './chart-cursor.js';
import { h, svg } from './dom.js';
import { format, moment, number } from './words.js';

// These are in the drawing's own units. The browser stretches it to the room that there is.
const width = 1000;
const height = 100;
const headroom = 8;
// A day that is narrower than this has no room for its name.
const narrowestLabel = 90;
const hues = 4;

export function chart(week) {
  const scale = scaleOf(week);
  const hasRange = week.lanes.some(({ counts }) => counts.some(isRange));
  return h('div.chart',
    week.lanes.map((lane, index) => laneOf(lane, index, scale)),
    h('div.axis', dayLabels(scale)),
    hasRange && h('small', 'Solid is the least that will run. The dashed line is the most that its autoscaler may ask for.'));
}

// scaleOf turns times into x, and counts into y.
function scaleOf(week) {
  const from = new Date(week.from);
  const until = new Date(week.until);
  const peak = Math.max(1, ...week.lanes.map(({ counts }) => highest(counts)));
  const round = (value) => Math.round(10 * value) / 10;
  return {
    from,
    until,
    peak,
    midnights: midnightsBetween(from, until),
    x: (time) => round((width * (new Date(time) - from)) / (until - from)),
    y: (replicas) => round(height - ((height - headroom) * replicas) / peak),
  };
}

function midnightsBetween(from, until) {
  const midnights = [];
  const day = new Date(from);
  day.setHours(24, 0, 0, 0);
  while (day < until) {
    midnights.push(new Date(day));
    day.setHours(24, 0, 0, 0);
  }
  return midnights;
}

function lowest(counts) {
  return Math.min(...counts.map((step) => step.minReplicas));
}

function highest(counts) {
  return Math.max(...counts.map((step) => step.maxReplicas));
}

function isRange(step) {
  return step.minReplicas < step.maxReplicas;
}

function range(least, most) {
  return least === most ? number(most) : `${number(least)} to ${number(most)}`;
}

// A lane is a slider over its steps, so that the keyboard and a screen reader reach each value.
function laneOf({ cluster: name = 'Replicas', counts }, index, scale) {
  const steps = counts.map((step, i) => ({
    ...step,
    left: scale.x(step.at),
    right: scale.x(counts[i + 1]?.at ?? scale.until),
  }));
  const chosen = chosenStep(name, steps.length);
  const value = describe(steps, chosen ?? 0);
  const slider = {
    role: 'slider',
    tabindex: 0,
    'data-lane': name,
    'aria-label': `${name} in the coming week`,
    'aria-valuemin': 0,
    'aria-valuemax': steps.length - 1,
    'aria-valuenow': chosen ?? 0,
    'aria-valuetext': value,
  };
  return h(`div.lane.hue${index % hues}`,
    h('div.title', h('strong', name), h('small', range(lowest(counts), highest(counts)))),
    h('div.scale', { 'aria-hidden': 'true' }, h('span', number(scale.peak)), h('span', '0')),
    h('div.plot', slider, drawing(steps, chosen, scale)),
    h('small.readout', chosen !== undefined && value));
}

function describe(steps, index) {
  const { minReplicas, maxReplicas, at, why } = steps[index];
  const start = index === 0 ? 'now' : moment(at);
  return `${range(minReplicas, maxReplicas)} from ${start}: ${why}`;
}

function drawing(steps, chosen, scale) {
  const path = (className, d) => svg('path', { class: className, d });
  const floor = line(steps, (step) => scale.y(step.minReplicas));
  const ceiling = line(steps, (step) => scale.y(step.maxReplicas));
  const targets = steps.map((step, index) => svg('rect', {
    class: index === chosen && 'chosen',
    'data-step': index,
    x: step.left,
    width: Math.max(1, step.right - step.left),
    height,
  }));
  return svg('svg', { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
    path('grid', grid(scale)),
    steps.some(isRange) && [path('room', areaUnder(ceiling)), path('ceiling', ceiling)],
    path('area', areaUnder(floor)),
    path('line', floor),
    targets);
}

// In a path, M moves to a point, H and V draw across and up or down, and Z closes the shape.
function line(steps, yOf) {
  const stairs = steps.map((step) => `V${yOf(step)}H${step.right}`);
  return `M0 ${yOf(steps[0])}${stairs.join('')}`;
}

function areaUnder(outline) {
  return `${outline}V${height}H0Z`;
}

function grid(scale) {
  const across = [scale.y(scale.peak), height].map((y) => `M0 ${y}H${width}`);
  const down = scale.midnights.map((midnight) => `M${scale.x(midnight)} 0V${height}`);
  return [...across, ...down].join('');
}

function dayLabels({ from, until, midnights, x }) {
  if (midnights.length < 2) return [h('span', 'Now'), h('span', moment(until))];

  const starts = [from, ...midnights];
  return starts.map((start, index) => {
    const dayWidth = x(starts[index + 1] ?? until) - x(start);
    const label = [format('weekday', start), h('span.date', ` ${format('dayOfMonth', start)}`)];
    return h('span', { style: `width: ${(100 * dayWidth) / width}%` }, dayWidth > narrowestLabel && label);
  });
}
