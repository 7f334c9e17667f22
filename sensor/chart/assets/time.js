// Times in the plant's zone, whatever the browser's. An instant is in Unix
// seconds; a wall time is what the plant's clocks show, counted the same way.

const MINUTE = 60, HOUR = 3600, DAY = 86400;
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

// The zone comes as a table of its changes, since the box may know no name for it.
const plantZone = { changes: [{ from: 0, offset: 0, name: "UTC" }] };

const zoneAt = (instant) => plantZone.changes.findLast((change) => change.from <= instant) ?? plantZone.changes[0];
const wallOf = (instant) => instant + zoneAt(instant).offset;
const instantOf = (rfc3339) => Date.parse(rfc3339) / 1000;
const isoOf = (seconds) => new Date(seconds * 1000).toISOString();

// instantsAt gives none for the hour that the clocks skip, and two for the hour they repeat.
function instantsAt(wall) {
  const offsets = new Set([zoneAt(wall - DAY).offset, zoneAt(wall + DAY).offset]);
  return [...offsets].map((offset) => wall - offset).filter((instant) => wallOf(instant) === wall);
}

function calendar(instant) {
  const date = new Date(wallOf(instant) * 1000);
  const month = MONTHS[date.getUTCMonth()];
  return { year: `${date.getUTCFullYear()}`, month, day: `${date.getUTCDate()} ${month}`, clock: date.toISOString().slice(11, 19) };
}

function dateTime(instant) {
  const { year, day, clock } = calendar(instant);
  return `${day} ${year} ${clock.slice(0, 5)}`;
}

function duration(seconds) {
  if (seconds < 2 * MINUTE) return `${Math.max(0, Math.round(seconds))}\u00a0s`;
  if (seconds < 2 * HOUR) return `${Math.round(seconds / MINUTE)}\u00a0min`;
  if (seconds < 2 * DAY) return `${Math.round(seconds / HOUR)}\u00a0h`;
  return `${Math.round(seconds / DAY)}\u00a0days`;
}

const MONTH = 30 * DAY;
const TICK_STEPS = [
  ...[1, 5, 15, 30], ...[1, 2, 5, 15, 30].map((n) => n * MINUTE), ...[1, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 4, 7, 14].map((n) => n * DAY), ...[1, 2, 3, 6, 12, 24, 60, 120, 1200].map((n) => n * MONTH),
];

// timeTicks puts ticks on round wall times.
function timeTicks(from, to, step) {
  const walls = [];
  if (step < MONTH) {
    for (let wall = Math.ceil(wallOf(from) / step) * step; wall <= wallOf(to); wall += step) walls.push(wall);
  } else {
    const year = Number(calendar(from).year);
    for (let month = 0; Date.UTC(year, month) / 1000 <= wallOf(to); month += step / MONTH) walls.push(Date.UTC(year, month) / 1000);
  }
  return walls.flatMap((wall) => instantsAt(wall).slice(0, 1)).filter((instant) => instant >= from);
}

// tickLabels adds a second line wherever the day or the year changes.
function tickLabels(ticks, step) {
  let previous;
  return ticks.map((tick) => {
    const { year, month, day, clock } = calendar(tick);
    const [near, far] = step < DAY ? [clock.slice(0, step < MINUTE ? 8 : 5), day] : [step < MONTH ? day : month, year];
    const label = far === previous ? near : `${near}\n${far}`;
    previous = far;
    return label;
  });
}
