// Numbers and times as text. Times are in the reader's own zone.

function formatter(options) {
  return new Intl.DateTimeFormat('en-GB', options);
}

const formats = {
  clock: formatter({ hour: '2-digit', minute: '2-digit', hourCycle: 'h23' }),
  seconds: formatter({ hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' }),
  weekday: formatter({ weekday: 'short' }),
  dayOfMonth: formatter({ day: 'numeric' }),
  day: formatter({ weekday: 'long', day: 'numeric', month: 'long' }),
  date: formatter({ weekday: 'short', day: 'numeric', month: 'short' }),
  shortDate: formatter({ day: 'numeric', month: 'short' }),
};

export const zone = formats.clock.resolvedOptions().timeZone;

export function format(name, time) {
  return formats[name].format(new Date(time));
}

// clock has the seconds only if there are any.
export function clock(time) {
  const hasSeconds = new Date(time).getSeconds() > 0;
  return format(hasSeconds ? 'seconds' : 'clock', time);
}

export function moment(time) {
  return `${format('date', time)}, ${clock(time)}`;
}

export function secondsBetween(from, to) {
  return Math.max(0, Math.round((new Date(to) - new Date(from)) / 1000));
}

// span is the time between two others, to the nearest unit that says enough.
export function span(from, to) {
  const seconds = secondsBetween(from, to);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (seconds < 60) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min`;
  if (hours < 10 && minutes % 60 > 0) return `${hours} h ${minutes % 60} min`;
  if (hours < 48) return `${hours} h`;
  return `${Math.floor(hours / 24)} d`;
}

// number is "?" for one that is unknown.
export function number(value) {
  return value === undefined ? '?' : value.toLocaleString('en-US');
}

export function fraction(part, whole) {
  return `${number(part)}/${number(whole)}`;
}

export function count(value, noun) {
  return `${number(value)} ${value === 1 ? noun : `${noun}s`}`;
}

export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
