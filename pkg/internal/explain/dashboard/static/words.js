// Numbers and times, in the reader's own zone.

const formats = {
  clock: { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' },
  seconds: { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' },
  weekday: { weekday: 'short' },
  shortDay: { weekday: 'short', day: 'numeric' },
  day: { weekday: 'long', day: 'numeric', month: 'long' },
  date: { weekday: 'short', day: 'numeric', month: 'short' },
};
for (const [name, options] of Object.entries(formats)) formats[name] = new Intl.DateTimeFormat('en-GB', options);

export const zone = formats.clock.resolvedOptions().timeZone;
export const format = (name, time) => formats[name].format(new Date(time));
export const clock = (time) => format(new Date(time).getSeconds() ? 'seconds' : 'clock', time);
export const moment = (time) => `${format('date', time)}, ${clock(time)}`;

export const number = (n) => (n === undefined ? '?' : n.toLocaleString('en-US'));
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// span is the time between two others, to the nearest unit that says enough.
export function span(from, to) {
  const seconds = Math.max(0, Math.round((new Date(to) - new Date(from)) / 1000));
  const minutes = Math.floor(seconds / 60), hours = Math.floor(minutes / 60);
  if (seconds < 60) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min`;
  if (hours < 10 && minutes % 60) return `${hours} h ${minutes % 60} min`;
  return hours < 48 ? `${hours} h` : `${Math.floor(hours / 24)} d`;
}
