// The tables that the page saves, and its verdicts read back from one or from the browser's store.

// As tsv_put writes a name: it stays text in a spreadsheet, and one field.
function toCell(name) {
  if (/^'*[=+\-@]/.test(name)) name = "'" + name;
  return /[\t\r\n"]|^[# ]| $/.test(name) ? `"${name.replaceAll('"', '""')}"` : name;
}

function fromCell(cell) {
  if (cell.startsWith('"')) cell = cell.slice(1, -1).replaceAll('""', '"');
  return cell.replace(/^'(?='*[=+\-@])/, '');
}

const toTable = rows => rows.map(row => row.join('\t') + '\n').join('');
const secondsCell = time => +time.toFixed(3) === time ? time.toFixed(3) : String(time);
const VERDICT_COLUMNS = ['filename', 'onset', 'offset', 'event_label', 'presence'];

// Loaded verdicts on events that this page does not have, by their first four cells. They are
// saved again with the others, so that one table can grow over many pages.
const foreignVerdicts = new Map();

// A relabelled event is two rows: its old class absent, and its new class present.
function verdictTable() {
  const rows = new Map(foreignVerdicts);
  for (const event of events) {
    if (event.state === UNREVIEWED) continue;
    const place = [toCell(clips[event.clip]), secondsCell(event.onset), secondsCell(event.offset)];
    const add = (label, isPresent) => {
      const row = [...place, toCell(classes[label])], key = row.join('\t');
      if (isPresent || !rows.has(key)) rows.set(key, [...row, isPresent ? 1 : 0]);
    };
    add(event.detected, event.state === ACCEPTED && event.label === event.detected);
    if (event.label !== event.detected) add(event.label, true);
  }
  return toTable([VERDICT_COLUMNS, ...rows.values()]);
}

function parseVerdicts(table) {
  const rows = [[]];
  for (const [, cell, end] of table.matchAll(/("(?:[^"]|"")*"|[^\t\r\n]*)(\t|\r\n?|\n|$)/g)) {
    rows.at(-1).push(fromCell(cell));
    if (end !== '\t') rows.push([]);
  }
  const [header, ...body] = rows.filter(row => row.some(cell => cell));
  const isTime = cell => /^\d+(\.\d+)?(e-\d+)?$/.test(cell);
  const isVerdict = row => isTime(row[1]) && isTime(row[2]) && /^[01]$/.test(row[4]);
  if (header?.join() !== VERDICT_COLUMNS.join() || !body.every(isVerdict))
    throw new Error('not as this page saves verdicts. Give it to events-report after the event list.');
  return body.map(([clip, onset, offset, name, presence]) =>
    ({clip, onset: +onset, offset: +offset, name, isPresent: presence === '1'}));
}

// Returns the count of rows that belong to none of the page's events.
function applyVerdicts(rows) {
  const placeOf = (clip, {onset, offset}) => `${onset} ${offset} ${clip}`;
  const places = new Map(rows.map(row => [placeOf(row.clip, row), []]));
  const named = new Set(rows.map(row => row.clip));
  for (const event of events)
    if (named.has(clips[event.clip])) places.get(placeOf(clips[event.clip], event))?.push(event);

  let foreign = 0;
  for (const row of rows) {
    const here = places.get(placeOf(row.clip, row));
    const same = here.find(event => classes[event.detected] === row.name);
    const rejected = row.isPresent && here.findLast(event => event.state === REJECTED);
    if (same) {
      Object.assign(same, {state: row.isPresent ? ACCEPTED : REJECTED, label: same.detected});
    } else if (rejected) {
      Object.assign(rejected, {state: ACCEPTED, label: findClass(row.name)});
    } else {
      const cells = [toCell(row.clip), secondsCell(row.onset), secondsCell(row.offset), toCell(row.name)];
      foreignVerdicts.set(cells.join('\t'), [...cells, row.isPresent ? 1 : 0]);
      foreign++;
    }
  }
  return foreign;
}

// The same table as events-report --totals, after the verdicts.
function totalsTable() {
  const totals = new Map();
  for (const {clock, onset, offset, label, state} of events) {
    if (state === REJECTED) continue;
    const start = clock ?? onset, first = Math.floor(start / HOUR), hasClock = clock !== null;
    let left = offset - onset, room = (first + 1) * HOUR - start;
    for (let hour = first; hour === first || left > 1e-4; hour++, left -= room, room = HOUR) {
      const key = `${hasClock} ${hour} ${label}`;
      if (!totals.has(key)) totals.set(key, {hasClock, hour, label, count: 0, seconds: 0});
      totals.get(key).count += hour === first;
      totals.get(key).seconds += Math.min(left, room);
    }
  }
  const rows = [...totals.values()]
    .sort((a, b) => b.hasClock - a.hasClock || a.hour - b.hour || a.label - b.label)
    .map(({hasClock, hour, label, count, seconds}) => [
      hasClock ? isoTime(hour * HOUR).slice(0, 16) : `${String(hour).padStart(2, '0')}:00`,
      toCell(classes[label]), count, seconds.toFixed(3)]);
  return toTable([['hour', 'event_label', 'events', 'seconds'], ...rows]);
}

function download(name, table) {
  const link = element('a');
  link.href = URL.createObjectURL(new Blob([toArray(table)], {type: 'text/tab-separated-values'}));
  link.download = name;
  link.click();
}

// The browser keeps verdicts between visits, under a hash of the event list.
function hashEvents() {
  let hash = 0;
  const mix = value => hash = Math.imul(hash ^ value, 16777619) + 1 | 0;
  for (const name of [...clips, ...classes]) toArray(name).forEach(mix);
  for (const {clip, label, state, onset, offset} of events)
    [clip, label, state, onset * 1000, offset * 1000].forEach(mix);
  return hash >>> 0;
}
const storeKey = `sedpipe verdicts ${events.length} ${hashEvents()}`;

// False if the browser will not keep them.
function storeVerdicts() {
  try {
    localStorage.setItem(storeKey, verdictTable());
    return true;
  } catch {
    return false;
  }
}

// Whether there were any.
function restoreVerdicts() {
  try {
    const rows = parseVerdicts(localStorage.getItem(storeKey));
    applyVerdicts(rows);
    return rows.length > 0;
  } catch {
    return false;
  }
}
